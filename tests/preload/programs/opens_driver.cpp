// A program that is not linked with the driver, and finds its functions as the CUDA runtime does.
// Usage: opens_driver ROUTE IMAGE

#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "tests/preload/programs/arguments.h"
#include "tests/support/fake_driver/control.h"

namespace {

using GetProcAddressV1 = CUresult (*)(const char*, void**, int, cuuint64_t);
using GetProcAddress = decltype(&cuGetProcAddress);

class Driver {
 public:
  explicit Driver(std::string route) : route_(std::move(route)), library_(dlopen("libcuda.so.1", RTLD_NOW)) {}
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver() { dlclose(library_); }

  void* find(const std::string& name, int version = CUDA_VERSION) const {
    const bool per_thread = route_.ends_with("_per_thread");
    if (route_.starts_with("dlsym")) {
      return dlsym(library_, (name + (per_thread && name == "cuLaunchKernel" ? "_ptsz" : "")).c_str());
    }
    const cuuint64_t flags = per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : CU_GET_PROC_ADDRESS_DEFAULT;
    void* found = nullptr;
    if (route_.starts_with("v1")) {
      reinterpret_cast<GetProcAddressV1>(dlsym(library_, "cuGetProcAddress"))(name.c_str(), &found, version, flags);
      return found;
    }
    // The runtime asks the function for itself first.
    reinterpret_cast<GetProcAddress>(dlsym(library_, "cuGetProcAddress_v2"))("cuGetProcAddress", &found, 12000, flags,
                                                                             nullptr);
    reinterpret_cast<GetProcAddress>(found)(name.c_str(), &found, version, flags, nullptr);
    return found;
  }

 private:
  std::string route_;
  void* library_;
};

#define CALL(driver, name) reinterpret_cast<decltype(&(name))>((driver).find(#name))

void launch_once(const Driver& driver, const char* image, unsigned tag) {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CALL(driver, cuInit)(0);
  CALL(driver, cuDevicePrimaryCtxRetain)(&context, 0);
  CALL(driver, cuCtxSetCurrent)(context);
  CALL(driver, cuModuleLoad)(&module, image);
  CALL(driver, cuModuleGetFunction)(&function, module, "plain");
  program::Arguments arguments{tag};
  const CUresult status =
      CALL(driver, cuLaunchKernel)(function, 100, 1, 1, 32, 1, 1, 0, nullptr, arguments.pointers().data(), nullptr);
  CALL(driver, cuCtxSynchronize)();
  std::printf("{\"tag\": %u, \"kernel\": \"plain\", \"grid\": [100, 1, 1], \"block\": [32, 1, 1], \"status\": %d}\n",
              tag, status);
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  // The driver is closed in between.
  for (const unsigned tag : {1, 2}) launch_once(Driver(words[1]), words[2], tag);

  const Driver by_version("v2");
  int version = 0;
  reinterpret_cast<CUresult (*)(int*)>(by_version.find("cuLaunchKernel", fake::kFutureVersion))(&version);
  std::printf("{\"future_version\": %d}\n", version);
  // The library has a hook of this name, and the driver has no such function.
  const bool found = by_version.find("cuLaunchGrid") != nullptr || Driver("dlsym").find("cuLaunchGrid") != nullptr ||
                     dlsym(RTLD_DEFAULT, "cuLaunchGrid") != nullptr;
  std::printf("{\"found_what_the_driver_lacks\": %d}\n", found ? 1 : 0);
}
