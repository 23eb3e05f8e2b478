// A program for which CUDA is optional. It prints what each way of looking for the driver finds.

#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <initializer_list>

namespace {

void probe(const char* when) {
  for (void* handle : {RTLD_DEFAULT, RTLD_NEXT, dlopen(nullptr, RTLD_NOW)}) {
    dlerror();
    const bool is_found = dlsym(handle, "cuLaunchKernel") != nullptr;
    std::printf("%s: %s, %s\n", when, is_found ? "found" : "missing", dlerror() != nullptr ? "error" : "no error");
  }
}

}  // namespace

int main() {
  probe("with no driver");
  for (const int scope : {RTLD_LOCAL, RTLD_GLOBAL}) {
    void* driver = dlopen("libcuda.so.1", RTLD_NOW | scope);
    void* function = nullptr;
    reinterpret_cast<decltype(&cuGetProcAddress)>(dlsym(driver, "cuGetProcAddress_v2"))("cuLaunchKernel", &function,
                                                                                        12000, 0, nullptr);
    // A global search that finds a library ties it to the program for good.
    probe(scope == RTLD_LOCAL ? "with a local one" : "with a global one");
    dlclose(driver);
    if (scope == RTLD_LOCAL) std::puts(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) != nullptr ? "kept" : "unloaded");
  }
}
