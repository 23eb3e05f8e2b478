// The static CUDA runtime, and most other users of the driver, open it and look its functions up.

#include <dlfcn.h>

#include <cctype>
#include <cstring>
#include <string_view>

#include "driver/lookup.h"
#include "interpose/compilers.h"
#include "interpose/hook.h"
#include "interpose/loaded_object.h"
#include "interpose/plain_calls.h"
#include "measure/cupti.h"

namespace elastic::interpose {
namespace {

/// The driver may be several libraries, as on WSL, and CUPTI needs the driver as it is.
bool is_nvidias_own(const void* caller) {
  Dl_info info{};
  if (dladdr(caller, &info) == 0 || info.dli_fname == nullptr) return false;
  std::string_view file = info.dli_fname;
  file.remove_prefix(file.rfind('/') + 1);
  return file.starts_with("libcuda.so") || file.starts_with("libnvidia-") || file.starts_with("libcupti.so");
}

void* find_in_library(void* handle, const char* name) {
  void* own = driver::find_symbol(name);
  void* found = driver::real_dlsym()(handle, name);
  return found != nullptr && found == own ? reinterpret_cast<void*>(find_hook(name)->function) : found;
}

bool is_driver_newer_than_our_lists() {
  const auto get_version = reinterpret_cast<decltype(&cuDriverGetVersion)>(driver::find_symbol("cuDriverGetVersion"));
  int version = 0;
  return get_version != nullptr && get_version(&version) == CUDA_SUCCESS && version > kClassifiedVersion;
}

/// A program that probes for a driver function must not find ours where the driver has none.
void* find_past_us(void* /*handle*/, const char* name) {
  void* found = driver::real_dlsym()(RTLD_NEXT, name);
  // RTLD_NEXT counts from the return address, so this must not become a tail call.
  asm volatile("" : "+r"(found));
  return found;
}

driver::Dlsym route_cuda_name(void* handle, const char* name, const void* caller) {
  if (driver::is_inside()) return driver::real_dlsym();
  if (std::strncmp(name, "cupti", 5) == 0) measure::Cupti::note_other_client();
  if (std::isupper(static_cast<unsigned char>(name[2])) == 0 || is_nvidias_own(caller)) return driver::real_dlsym();
  if (find_hook(name) == nullptr) {
    if (driver::find_symbol(name) != nullptr && is_driver_newer_than_our_lists()) {
      note_unhooked(name_without_suffixes(name));
    }
    return driver::real_dlsym();
  }
  if (handle == RTLD_NEXT) return driver::real_dlsym();
  if (handle != RTLD_DEFAULT) return find_in_library;
  return driver::find_symbol(name) == nullptr ? find_past_us : driver::real_dlsym();
}

void* find_compiler(void* handle, const char* name) {
  return compilers::stand_in_for(name, driver::real_dlsym()(handle, name));
}

/// Whether RTLD_DEFAULT gives the caller what it gives us. Each object has its own order of search.
bool is_global_for(const void* caller, const char* name) {
  const void* needed = LoadedObject::holding(caller).find(name);
  const void* global = driver::real_dlsym()(RTLD_DEFAULT, name);
  return global != nullptr && (needed == nullptr || needed == global);
}

driver::Dlsym route_compiler_name(void* handle, const char* name, const void* caller) {
  if (driver::is_inside() || handle == RTLD_NEXT || !compilers::is_followed(name) || is_nvidias_own(caller)) {
    return driver::real_dlsym();
  }
  return handle != RTLD_DEFAULT || is_global_for(caller, name) ? find_compiler : driver::real_dlsym();
}

}  // namespace

/// Chooses the function that `dlsym` jumps to. Allocators and sanitizers come here before anything is initialised.
extern "C" __attribute__((used, no_sanitize("address", "thread", "undefined"))) driver::Dlsym elastic_route_dlsym(
    void* handle, const char* name, const void* caller) {
  if (name == nullptr) return driver::real_dlsym();
  if (name[0] == 'c' && name[1] == 'u') return route_cuda_name(handle, name, caller);
  const char* bare = name[0] == '_' && name[1] == '_' ? name + 2 : name;
  return bare[0] == 'n' && bare[1] == 'v' ? route_compiler_name(handle, name, caller) : driver::real_dlsym();
}

}  // namespace elastic::interpose

// The real dlsym reads its return address to know who asks, so it is reached by a jump, which C++ cannot promise.
#if defined(__x86_64__)
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  endbr64
  mov (%rsp), %rdx
  sub $24, %rsp
  .cfi_adjust_cfa_offset 24
  mov %rdi, (%rsp)
  mov %rsi, 8(%rsp)
  call elastic_route_dlsym
  mov (%rsp), %rdi
  mov 8(%rsp), %rsi
  add $24, %rsp
  .cfi_adjust_cfa_offset -24
  jmp *%rax
  .cfi_endproc
  .size dlsym, .-dlsym
  .popsection
)");
#elif defined(__aarch64__)
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, %function
  .balign 4
dlsym:
  hint 34
  stp x29, x30, [sp, -32]!
  stp x0, x1, [sp, 16]
  mov x2, x30
  bl elastic_route_dlsym
  mov x16, x0
  ldp x0, x1, [sp, 16]
  ldp x29, x30, [sp], 32
  br x16
  .size dlsym, .-dlsym
  .popsection
)");
#else
#error "CUDA runs on x86-64 and AArch64 only"
#endif
