// Another shim of dlsym, as a cluster's quota has. Its functions are not exported. WRAPPER_SEARCH says how it finds
// the dlsym that it takes for glibc's.

#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

using Dlsym = void* (*)(void*, const char*);

Dlsym next_dlsym() {
  void* from = std::getenv("WRAPPER_SEARCH") == nullptr ? RTLD_NEXT : RTLD_DEFAULT;
  void* found = dlvsym(from, "dlsym", "GLIBC_2.2.5");
  return reinterpret_cast<Dlsym>(found != nullptr ? found : dlvsym(from, "dlsym", "GLIBC_2.17"));
}

template <class... Arguments>
struct Wrapper {
  static inline CUresult (*next)(Arguments...) = nullptr;
  static inline const char* name = nullptr;

  static CUresult call(Arguments... arguments) {
    std::printf("{\"wrapper_saw\": \"%s\"}\n", name);
    return next(arguments...);
  }
};

template <class... Arguments>
void* wrap(const char* name, CUresult (*found)(Arguments...)) {
  Wrapper<Arguments...>::name = name;
  Wrapper<Arguments...>::next = found;
  return reinterpret_cast<void*>(Wrapper<Arguments...>::call);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" __attribute__((visibility("default"))) void* dlsym(void* handle, const char* name) noexcept {
  void* found = next_dlsym()(handle, name);
  if (found == nullptr || handle == RTLD_NEXT) return found;
  if (std::string_view(name) == "cuInit") return wrap("cuInit", reinterpret_cast<decltype(&cuInit)>(found));
  if (std::string_view(name) != "cuLaunchKernel") return found;
  return wrap("cuLaunchKernel", reinterpret_cast<decltype(&cuLaunchKernel)>(found));
}
