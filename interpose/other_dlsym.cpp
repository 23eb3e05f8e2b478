#include "interpose/other_dlsym.h"

#include <dlfcn.h>

#include "driver/lookup.h"

namespace elastic::interpose {
namespace {

// Sanitizers call dlsym before their own state exists.
constinit driver::Dlsym found_next = nullptr;
/// The other library may take our dlsym for glibc's.
constinit thread_local bool is_asking = false;

__attribute__((no_sanitize("address", "thread", "undefined"))) driver::Dlsym next_dlsym() {
  driver::Dlsym next = __atomic_load_n(&found_next, __ATOMIC_RELAXED);
  if (next == nullptr) {
    next = reinterpret_cast<driver::Dlsym>(driver::real_dlsym()(RTLD_NEXT, "dlsym"));
    if (next == nullptr) next = driver::real_dlsym();
    __atomic_store_n(&found_next, next, __ATOMIC_RELAXED);
  }
  return next;
}

}  // namespace

__attribute__((no_sanitize("address", "thread", "undefined"))) bool has_other_dlsym() {
  return next_dlsym() != driver::real_dlsym();
}

std::optional<void*> answer_of_other_dlsym(void* handle, const char* name) {
  if (!has_other_dlsym()) return std::nullopt;
  void* plain = driver::real_dlsym()(handle, name);
  is_asking = true;
  void* answer = next_dlsym()(handle, name);
  is_asking = false;
  return answer == plain ? std::nullopt : std::optional(answer);
}

bool is_asking_other_dlsym() { return is_asking; }

}  // namespace elastic::interpose
