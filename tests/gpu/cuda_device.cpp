#include "tests/gpu/cuda_device.h"

#include <dlfcn.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "support/text.h"

// cuda.h renames functions with macros, so a name is expanded before it is quoted.
#define QUOTED(name) #name
#define DRIVER(name) reinterpret_cast<decltype(&(name))>(driver_function(QUOTED(name)))
#define CALL(name, ...) check(DRIVER(name)(__VA_ARGS__), #name)

namespace elastic::gpu_test {
namespace {

constexpr std::chrono::seconds kDeadline{5};

void* driver() {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return library;
}

void* driver_function(const char* name) {
  void* function = dlsym(driver(), name);
  if (!function) throw std::runtime_error(concat("the driver lacks ", name));
  return function;
}

void check(CUresult result, std::string_view what) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  DRIVER(cuGetErrorName)(result, &name);
  throw std::runtime_error(concat(name ? name : "an unknown error", " from ", what));
}

bool has_gpu() {
  int count = 0;
  return driver() && DRIVER(cuInit)(0) == CUDA_SUCCESS && DRIVER(cuDeviceGetCount)(&count) == CUDA_SUCCESS && count > 0;
}

std::uint32_t attribute_of(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  CALL(cuDeviceGetAttribute, &value, attribute, device);
  return value;
}

}  // namespace

CudaDevice* CudaDevice::find() {
  static CudaDevice* const device = has_gpu() ? new CudaDevice : nullptr;
  if (device) CALL(cuCtxSetCurrent, device->context_);
  return device;
}

CudaDevice::CudaDevice() {
  CUdevice device = 0;
  CALL(cuDeviceGet, &device, 0);
  CALL(cuDevicePrimaryCtxRetain, &context_, device);
  sms_ = attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  architecture_ = 10 * attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                  attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  prepare::Compiler::Settings settings;
  CALL(cuDriverGetVersion, &settings.driver_version);
  compiler_ = std::make_unique<prepare::Compiler>(settings);
}

std::string CudaDevice::compile(const std::string& ptx) {
  const auto cubin = compiler_->compile(ptx, {}, architecture_);
  if (cubin) return cubin->bytes;
  static std::once_flag told;
  std::call_once(told, [&] { std::printf("Using the driver's compiler: %s\n", cubin.error().message.c_str()); });
  return ptx;
}

CUmodule CudaDevice::load(const std::string& image) {
  std::array<char, 2000> log{};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values = {log.data(), reinterpret_cast<void*>(log.size() - 1)};
  CUmodule module = nullptr;
  const CUresult result = DRIVER(cuModuleLoadDataEx)(&module, image.c_str(), 2, options.data(), values.data());
  check(result, concat("cuModuleLoadDataEx ", log.data()));
  return module;
}

void CudaDevice::unload(CUmodule module) { CALL(cuModuleUnload, module); }

CUfunction CudaDevice::kernel_of(CUmodule module) {
  CUfunction kernel = nullptr;
  CALL(cuModuleGetFunction, &kernel, module, property::kKernelName);
  return kernel;
}

std::uint32_t CudaDevice::max_block_threads(CUfunction kernel) {
  int threads = 0;
  CALL(cuFuncGetAttribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel);
  return threads;
}

CudaDevice::Variable CudaDevice::variable(CUmodule module, const std::string& name) {
  Variable found;
  check(DRIVER(cuModuleGetGlobal)(&found.address, &found.bytes, module, name.c_str()), "cuModuleGetGlobal of " + name);
  return found;
}

CUstream CudaDevice::make_stream() {
  CUstream stream = nullptr;
  CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return stream;
}

CUdeviceptr CudaDevice::allocate(std::size_t bytes) {
  CUdeviceptr address = 0;
  CALL(cuMemAlloc, &address, bytes);
  return address;
}

void CudaDevice::clear(CUstream stream, CUdeviceptr address, std::size_t bytes) {
  CALL(cuMemsetD8Async, address, 0, bytes, stream);
}

// The driver stages pageable memory before it returns, so the source need not outlive the call.
void CudaDevice::upload(CUstream stream, CUdeviceptr address, const void* source, std::size_t bytes) {
  CALL(cuMemcpyHtoDAsync, address, source, bytes, stream);
}

void CudaDevice::launch(CUstream stream, CUfunction kernel, const property::PhysicalLaunch& launch, CUdeviceptr out,
                        std::uint64_t number) {
  device::LaunchRecord record = launch.record;
  std::array<void*, 3> arguments = {&out, &number, &record};
  const CUresult result =
      DRIVER(cuLaunchKernel)(kernel, launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y,
                             launch.block.z, launch.dynamic_shared_bytes, stream, arguments.data(), nullptr);
  check(result, "cuLaunchKernel " + property::describe(launch));
}

void CudaDevice::wait(CUstream stream, const std::string& work) {
  const auto deadline = std::chrono::steady_clock::now() + kDeadline;
  const auto query = DRIVER(cuStreamQuery);
  CUresult result = CUDA_SUCCESS;
  while ((result = query(stream)) == CUDA_ERROR_NOT_READY) {
    if (std::chrono::steady_clock::now() > deadline) {
      std::printf("FAILED: still running after %d s: %s\n", static_cast<int>(kDeadline.count()), work.c_str());
      std::fflush(stdout);
      std::_Exit(EXIT_FAILURE);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
  check(result, work);
}

void CudaDevice::download_bytes(CUstream stream, void* destination, CUdeviceptr address, std::size_t bytes) {
  CALL(cuMemcpyDtoHAsync, destination, address, bytes, stream);
  wait(stream, "a copy to the host");
}

}  // namespace elastic::gpu_test
