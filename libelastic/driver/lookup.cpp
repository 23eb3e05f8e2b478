#include "driver/lookup.h"

#include <dlfcn.h>

#include <atomic>

namespace elastic::driver {
namespace {

#if defined(__aarch64__)
constexpr const char* kOldestGlibc = "GLIBC_2.17";
#else
constexpr const char* kOldestGlibc = "GLIBC_2.2.5";
#endif

// Sanitizers call dlsym before their own state exists, so real_dlsym uses nothing that they instrument.
constinit Dlsym found_dlsym = nullptr;
constinit std::atomic<void*> library{nullptr};

}  // namespace

__attribute__((no_sanitize("address", "thread", "undefined"))) Dlsym real_dlsym() {
  Dlsym found = __atomic_load_n(&found_dlsym, __ATOMIC_RELAXED);
  if (found == nullptr) {
    found = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", kOldestGlibc));
    // Linked through another library, we come after glibc, and then hide nothing.
    if (found == nullptr) found = reinterpret_cast<Dlsym>(dlvsym(RTLD_DEFAULT, "dlsym", kOldestGlibc));
    __atomic_store_n(&found_dlsym, found, __ATOMIC_RELAXED);
  }
  return found;
}

void* find_symbol(const char* name) {
  void* handle = library.load(std::memory_order_acquire);
  if (handle == nullptr) {
    // Never closed, so that the addresses that we keep outlive the program's dlclose.
    handle = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) return nullptr;
    library.store(handle, std::memory_order_release);
  }
  return real_dlsym()(handle, name);
}

}  // namespace elastic::driver
