// A library with kernels. The tests give its file the name of one that is listed, or another.

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstring>

extern "C" {

/// As an image that is compiled in.
__attribute__((visibility("default"))) const void* hold_image(const void* bytes, std::size_t size) {
  alignas(8) static std::array<char, 1 << 20> image;
  return std::memcpy(image.data(), bytes, size);
}

__attribute__((visibility("default"))) CUresult load_image(CUmodule* module, const void* bytes) {
  return cuModuleLoadData(module, bytes);
}

__attribute__((visibility("default"))) CUresult launch_kernel(CUfunction function, void** arguments) {
  return cuLaunchKernel(function, 4096, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr);
}
}
