// Makes the kernel while it runs: jit FOLDER ROUTE [OPTION...]. It is linked directly with all three libraries.

#include <cuda.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <string>

#include "results.h"

#define CHECK(call) check(call, #call)

namespace {

using Words = std::vector<const char*>;

std::string folder;
std::string architecture;

void check(int status, const char* call) {
  if (status == 0) return;
  std::fprintf(stderr, "%s: %d\n", call, status);
  std::exit(1);
}

template <class Handle, class GetSize, class Get>
std::string output_of(Handle handle, GetSize get_size, Get get) {
  std::size_t size = 0;
  CHECK(get_size(handle, &size));
  std::string output(size, '\0');
  CHECK(get(handle, output.data()));
  return output;
}

nvrtcProgram compile(const char* name, Words options) {
  std::ifstream file(folder + '/' + name);
  const std::string source(std::istreambuf_iterator<char>(file), {});
  options.push_back(architecture.c_str());
  nvrtcProgram program = nullptr;
  CHECK(nvrtcCreateProgram(&program, source.c_str(), name, 0, nullptr, nullptr));
  CHECK(nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()));
  return program;
}

std::string ptx_of(nvrtcProgram program) { return output_of(program, nvrtcGetPTXSize, nvrtcGetPTX); }
std::string cubin_of(nvrtcProgram program) { return output_of(program, nvrtcGetCUBINSize, nvrtcGetCUBIN); }
std::string ir_of(nvrtcProgram program) { return output_of(program, nvrtcGetLTOIRSize, nvrtcGetLTOIR); }

struct DriverOptions {
  explicit DriverOptions(const Words& words) {
    const std::map<std::string, std::pair<CUjit_option, std::uintptr_t>> known = {
        {"-O0", {CU_JIT_OPTIMIZATION_LEVEL, 0}}, {"-g", {CU_JIT_GENERATE_DEBUG_INFO, 1}}};
    for (const char* word : words) {
      names.push_back(known.at(word).first);
      values.push_back(reinterpret_cast<void*>(known.at(word).second));
    }
  }
  std::vector<CUjit_option> names;
  std::vector<void*> values;
};

CUfunction load(const std::string& image, const Words& words = {}) {
  DriverOptions options(words);
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CHECK(cuModuleLoadDataEx(&module, image.data(), words.size(), options.names.data(), options.values.data()));
  CHECK(cuModuleGetFunction(&function, module, "rounds"));
  return function;
}

CUfunction from_driver_linker(const Words& words) {
  DriverOptions options(words);
  CUlinkState link = nullptr;
  CHECK(cuLinkCreate(words.size(), options.names.data(), options.values.data(), &link));
  for (const char* name : {"kernel.cu", "callee.cu"}) {
    std::string ptx = ptx_of(compile(name, {"-rdc=true", "-DSEPARATE"}));
    CHECK(cuLinkAddData(link, CU_JIT_INPUT_PTX, ptx.data(), ptx.size(), name, 0, nullptr, nullptr));
  }
  void* cubin = nullptr;
  std::size_t size = 0;
  CHECK(cuLinkComplete(link, &cubin, &size));
  const std::string copy(static_cast<char*>(cubin), size);
  CHECK(cuLinkDestroy(link));
  return load(copy);
}

CUfunction from_nvjitlink(Words options, std::string (*input_of)(nvrtcProgram), const char* relocatable) {
  options.push_back(architecture.c_str());
  nvJitLinkHandle link = nullptr;
  CHECK(nvJitLinkCreate(&link, options.size(), options.data()));
  for (const char* name : {"kernel.cu", "callee.cu"}) {
    const std::string input = input_of(compile(name, {relocatable, "-DSEPARATE"}));
    CHECK(nvJitLinkAddData(link, NVJITLINK_INPUT_ANY, input.data(), input.size(), name));
  }
  CHECK(nvJitLinkComplete(link));
  const std::string cubin = output_of(link, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin);
  CHECK(nvJitLinkDestroy(&link));
  return load(cubin);
}

/// Comes by the kernel without asking its module or library for it by name.
CUfunction from_handles(const std::string& route) {
  const std::string cubin = cubin_of(compile("kernel.cu", {}));
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  if (route == "listed-function") {
    CHECK(cuModuleLoadData(&module, cubin.data()));
    CHECK(cuModuleEnumerateFunctions(&function, 1, module));
    return function;
  }
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  CHECK(cuLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  CHECK(cuLibraryEnumerateKernels(&kernel, 1, library));
  if (route == "listed-kernel") return reinterpret_cast<CUfunction>(kernel);
  CHECK(cuKernelGetFunction(&function, kernel));
  CHECK(cuFuncGetModule(&module, function));
  CHECK(cuModuleGetFunction(&function, module, "rounds"));
  return function;
}

CUfunction with_required_block() {
  std::string ptx = ptx_of(compile("kernel.cu", {}));
  ptx.insert(ptx.find('{', ptx.find(".entry")), ".reqntid 128\n");
  return load(ptx);
}

CUfunction make(const std::string& route, const Words& options) {
  if (route == "nvrtc") return load(cubin_of(compile("kernel.cu", options)));
  if (route == "driver-jit") return load(ptx_of(compile("kernel.cu", {})), options);
  if (route == "driver-linker") return from_driver_linker(options);
  if (route == "nvjitlink") return from_nvjitlink(options, ptx_of, "-rdc=true");
  if (route == "nvjitlink-cubins") return from_nvjitlink(options, cubin_of, "-rdc=true");
  if (route == "nvjitlink-lto") return from_nvjitlink({"-lto"}, ir_of, "-dlto");
  if (route == "required-block") return with_required_block();
  return from_handles(route);
}

void use_first_gpu() {
  CUcontext context = nullptr;
  int major = 0;
  int minor = 0;
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
  CHECK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0));
  architecture = "-arch=sm_" + std::to_string(major * 10 + minor);
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 3) return 2;
  folder = arguments[1];
  const std::string route = arguments[2];
  use_first_gpu();
  CUfunction function = make(route, {arguments + 3, arguments + count});

  CUdeviceptr results = 0;
  void* parameters[] = {&results};
  const auto launch = [&](unsigned threads) {
    return cuLaunchKernel(function, kBlocks, 1, 1, threads, 1, 1, 0, nullptr, parameters, nullptr);
  };
  CHECK(cuMemAlloc(&results, kWords * 4));
  CHECK(cuMemsetD32(results, 0, kWords));
  CHECK(launch(kThreads));
  if (route == "required-block") CHECK(launch(kThreads / 2) != CUDA_ERROR_INVALID_VALUE);
  std::vector<std::uint32_t> words(kWords);
  CHECK(cuMemcpyDtoH(words.data(), results, kWords * 4));
  return finish(words);
}
