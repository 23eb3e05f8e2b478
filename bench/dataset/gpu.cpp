#include "gpu.h"

#include <dlfcn.h>

#include <stdexcept>

#include "gpu_code.h"

// The driver is opened by hand, so that the program also runs where there is none.
#define CALL_AS(symbol, function, ...)                                               \
  do {                                                                               \
    static const auto entry = reinterpret_cast<decltype(&(function))>(find(symbol)); \
    check(entry(__VA_ARGS__), symbol);                                               \
  } while (false)
#define SPELLED(function) #function
// cuda.h turns many names into versioned ones, which the driver exports.
#define CALL(function, ...) CALL_AS(SPELLED(function), function, __VA_ARGS__)

namespace dataset {
namespace {

void* find(const char* symbol) {
  static void* const kDriver = dlopen("libcuda.so.1", RTLD_NOW);
  if (kDriver == nullptr) throw std::runtime_error("there is no CUDA driver; --cpu-only measures without one");
  void* function = dlsym(kDriver, symbol);
  if (function == nullptr) throw std::runtime_error(std::string("the driver has no ") + symbol);
  return function;
}

void check(CUresult status, const char* symbol) {
  if (status != CUDA_SUCCESS) throw std::runtime_error(symbol + (" gave CUDA error " + std::to_string(status)));
}

void check(elastic_status status) {
  if (status != ELASTIC_OK) throw std::runtime_error(std::string("libelastic: ") + elastic_last_error());
}

}  // namespace

Gpu::Gpu(const Arrays<std::size_t>& capacity) {
  CUcontext context = nullptr;
  CALL(cuInit, 0);
  CALL(cuDeviceGet, &device_, 0);
  CALL(cuDevicePrimaryCtxRetain, &context, device_);
  CALL(cuCtxSetCurrent, context);
  CALL(cuModuleLoadData, &module_, fat_binary().data());
  for (Lane& lane : lanes_) {
    CALL(cuStreamCreate, &lane.stream, CU_STREAM_NON_BLOCKING);
    CALL(cuMemAlloc, &lane.arrays.a, capacity.a);
    CALL(cuMemAlloc, &lane.arrays.b, capacity.b);
    CALL(cuMemAlloc, &lane.arrays.out, capacity.out);
  }
}

std::string Gpu::name() const {
  std::array<char, 256> text{};
  CALL(cuDeviceGetName, text.data(), static_cast<int>(text.size() - 1), device_);
  return text.data();
}

std::string Gpu::uuid() const {
  CUuuid uuid{};
  CALL_AS("cuDeviceGetUuid", cuDeviceGetUuid, &uuid, device_);
  std::string text = "GPU";
  for (std::size_t place = 0; place < sizeof uuid.bytes; ++place) {
    if (place == 0 || (place >= 4 && place <= 10 && place % 2 == 0)) text += '-';
    const auto byte = static_cast<unsigned char>(uuid.bytes[place]);
    for (const int digit : {byte / 16, byte % 16}) text += "0123456789abcdef"[digit];
  }
  return text;
}

int Gpu::attribute(CUdevice_attribute which) const {
  int value = 0;
  CALL(cuDeviceGetAttribute, &value, which, device_);
  return value;
}

void* Gpu::allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  CALL(cuMemHostAlloc, &memory, bytes, 0);
  return memory;
}

void Gpu::send_inputs(int lane, const Job& job, const Arrays<void*>& from) {
  const Lane& to = lanes_[lane];
  if (job.bytes().a != 0) CALL(cuMemcpyHtoDAsync, to.arrays.a, from.a, job.bytes().a, to.stream);
  if (job.bytes().b != 0) CALL(cuMemcpyHtoDAsync, to.arrays.b, from.b, job.bytes().b, to.stream);
}

void Gpu::clear_output(int lane, const Job& job) {
  CALL(cuMemsetD8Async, lanes_[lane].arrays.out, 0, job.bytes().out, lanes_[lane].stream);
}

void Gpu::fetch_output(int lane, const Job& job, void* to) {
  CALL(cuMemcpyDtoHAsync, to, lanes_[lane].arrays.out, job.bytes().out, lanes_[lane].stream);
}

elastic_launch_config Gpu::config_of(int lane, const Job& job) {
  elastic_launch_config config = ELASTIC_LAUNCH_INIT;
  CUfunction& function = functions_[job.kernel];
  if (function == nullptr) CALL(cuModuleGetFunction, &function, module_, std::string(job.kernel->name).c_str());
  config.function = function;
  config.grid.x = job.blocks();
  config.block.x = kBlockThreads;
  config.stream = lanes_[lane].stream;
  return config;
}

void Gpu::launch(int lane, const Job& job, const Part& part) {
  elastic_launch_config config = config_of(lane, job);
  Arrays<CUdeviceptr>& arrays = lanes_[lane].arrays;
  auto [n, k, width, threads] = job.numbers();
  std::array<void*, 7> arguments = {&arrays.a, &arrays.b, &arrays.out, &n, &k, &width, &threads};
  if (part) {
    config.size = *part;
    return check(elastic_launch(&config, arguments.data(), nullptr));
  }
  CALL(cuLaunchKernel, config.function, config.grid.x, 1, 1, config.block.x, 1, 1, 0, config.stream, arguments.data(),
       nullptr);
}

void Gpu::prepare(const Job& job) {
  elastic_launch_config config = config_of(0, job);
  config.size.share = 1;
  check(elastic_prepare(&config));
}

void Gpu::mark(int lane, std::size_t number) {
  std::vector<CUevent>& marks = lanes_[lane].marks;
  while (marks.size() <= number) CALL(cuEventCreate, &marks.emplace_back(), CU_EVENT_DEFAULT);
  CALL(cuEventRecord, marks[number], lanes_[lane].stream);
}

void Gpu::wait() {
  for (const Lane& lane : lanes_) CALL(cuStreamSynchronize, lane.stream);
}

double Gpu::seconds_to_mark(int lane, std::size_t number, int from_lane) const {
  float milliseconds = 0;
  // Drivers before 570 have only the first version.
  CALL_AS("cuEventElapsedTime", cuEventElapsedTime, &milliseconds, lanes_[from_lane].marks.at(0),
          lanes_[lane].marks.at(number));
  return milliseconds / 1e3;
}

}  // namespace dataset
