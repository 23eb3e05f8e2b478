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

void* open_if_loaded() { return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD); }

/// A search of the whole process would begin with our own.
Dlsym glibcs_dlsym() {
  Dl_info glibc{};
  dladdr(reinterpret_cast<void*>(&dlvsym), &glibc);
  return reinterpret_cast<Dlsym>(dlvsym(dlopen(glibc.dli_fname, RTLD_LAZY | RTLD_NOLOAD), "dlsym", kOldestGlibc));
}

}  // namespace

__attribute__((no_sanitize("address", "thread", "undefined"))) Dlsym real_dlsym() {
  Dlsym found = __atomic_load_n(&found_dlsym, __ATOMIC_RELAXED);
  if (found == nullptr) {
    found = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", kOldestGlibc));
    // Linked through another library, we come after glibc, and then hide nothing.
    if (found == nullptr) found = glibcs_dlsym();
    __atomic_store_n(&found_dlsym, found, __ATOMIC_RELAXED);
  }
  return found;
}

bool keep_loaded() {
  if (library.load(std::memory_order_acquire) != nullptr) return true;
  void* handle = open_if_loaded();
  if (handle != nullptr) library.store(handle, std::memory_order_release);
  return handle != nullptr;
}

void* find_symbol(const char* name) {
  if (void* kept = library.load(std::memory_order_acquire)) return real_dlsym()(kept, name);
  void* handle = open_if_loaded();
  if (handle == nullptr) return nullptr;
  void* found = real_dlsym()(handle, name);
  dlclose(handle);
  return found;
}

}  // namespace elastic::driver
