// compiles ROUTE FILE: makes a cubin by the route, or reads it back from FILE, and launches its kernel.

#include <cuda.h>
#include <dlfcn.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

namespace {

constexpr const char* kSource = R"(extern "C" __global__ void plain(int* out) { out[blockIdx.x] = 1; })";

void check(int status) {
  if (status != 0) std::exit(1);
}

template <class Handle, class GetSize, class Get>
std::string output_of(Handle handle, GetSize get_size, Get get) {
  std::size_t size = 0;
  check(get_size(handle, &size));
  std::string output(size, '\0');
  check(get(handle, output.data()));
  return output;
}

nvrtcProgram compile(const char* option, decltype(&nvrtcCompileProgram) compile_program = nvrtcCompileProgram) {
  // NVRTC's own cache, new in 12.9, needs parts of the driver that the fake lacks.
  const char* options[] = {"-arch=sm_90", option, CUDA_VERSION >= 12090 ? "--no-cache" : "-w"};
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, kSource, "plain.cu", 0, nullptr, nullptr));
  check(compile_program(program, 3, options));
  return program;
}

std::string cubin_of(nvrtcProgram program) { return output_of(program, nvrtcGetCUBINSize, nvrtcGetCUBIN); }

std::string link(const std::string& input, const char* option) {
  const char* options[] = {"-arch=sm_90", "-no-cache", option};
  nvJitLinkHandle handle = nullptr;
  check(nvJitLinkCreate(&handle, 3, options));
  check(nvJitLinkAddData(handle, NVJITLINK_INPUT_ANY, input.data(), input.size(), "input"));
  check(nvJitLinkComplete(handle));
  std::string cubin = output_of(handle, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin);
  check(nvJitLinkDestroy(&handle));
  return cubin;
}

std::string make(const std::string& route) {
  if (route == "nvrtc") return cubin_of(compile("-w"));
  if (route == "link-ptx") return link(output_of(compile("-rdc=true"), nvrtcGetPTXSize, nvrtcGetPTX), "-O3");
  if (route == "link-cubin") return link(cubin_of(compile("-rdc=true")), "-no-cache");
  if (route == "link-lto") return link(output_of(compile("-dlto"), nvrtcGetLTOIRSize, nvrtcGetLTOIR), "-lto");
  void* found = dlsym(RTLD_DEFAULT, "nvrtcCompileProgram");
  return cubin_of(compile("-w", reinterpret_cast<decltype(&nvrtcCompileProgram)>(found)));
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  // The compiler runs before the driver is initialised, as it may.
  if (const std::string route = arguments[1]; route != "read") std::ofstream(arguments[2]) << make(route);
  std::ifstream file(arguments[2]);
  const std::string cubin(std::istreambuf_iterator<char>(file), {});

  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  int* out = nullptr;
  void* parameters[] = {&out};
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
  check(cuModuleLoadData(&module, cubin.data()));
  check(cuModuleGetFunction(&function, module, "plain"));
  check(cuLaunchKernel(function, 1000, 1, 1, 128, 1, 1, 0, nullptr, parameters, nullptr));
  check(cuCtxSynchronize());
}
