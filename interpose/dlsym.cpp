// The static CUDA runtime, and most other users of the driver, open it and look its functions up.

#include <dlfcn.h>
#include <link.h>

#include <cctype>
#include <cstring>
#include <string_view>

#include "driver/lookup.h"
#include "interpose/compilers.h"
#include "interpose/hook.h"
#include "interpose/loaded_object.h"
#include "interpose/nvml.h"
#include "interpose/other_dlsym.h"
#include "interpose/plain_calls.h"
#include "measure/cupti.h"
#include "support/files.h"

namespace elastic::interpose {
namespace {

/// The driver may be several libraries, as on WSL, and CUPTI needs the driver as it is.
bool is_nvidias_own(const void* caller) {
  Dl_info info{};
  if (dladdr(caller, &info) == 0 || info.dli_fname == nullptr) return false;
  const std::string_view file = file_name_of(info.dli_fname);
  return file.starts_with("libcuda.so") || file.starts_with("libnvidia-") || file.starts_with("libcupti.so");
}

bool is_driver_newer_than_our_lists() {
  const auto get_version = reinterpret_cast<decltype(&cuDriverGetVersion)>(driver::find_symbol("cuDriverGetVersion"));
  int version = 0;
  return get_version != nullptr && get_version(&version) == CUDA_SUCCESS && version > kClassifiedVersion;
}

void* find_past_us(void* /*handle*/, const char* name) {
  void* found = driver::real_dlsym()(RTLD_NEXT, name);
  // RTLD_NEXT counts from the return address, so this must not become a tail call.
  asm volatile("" : "+r"(found));
  return found;
}

bool is_program(const link_map* object) { return object != nullptr && object->l_prev == nullptr; }

bool is_in_program(const void* address) {
  Dl_info info{};
  link_map* object = nullptr;
  return dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) != 0 && is_program(object);
}

/// Whether only our hook would answer a search of the whole process. A program that probes for the driver must not
/// find that.
bool is_only_ours(const HookInfo& hook) {
  return driver::real_dlsym()(RTLD_DEFAULT, hook.symbol) == reinterpret_cast<void*>(hook.function) &&
         find_past_us(nullptr, hook.symbol) == nullptr;
}

void* find_in_library(void* handle, const char* name) {
  const HookInfo& hook = *find_hook(name);
  void* ours = reinterpret_cast<void*>(hook.function);
  void* own = driver::find_symbol(name);
  link_map* object = nullptr;
  const bool is_whole_process = dlinfo(handle, RTLD_DI_LINKMAP, &object) == 0 && is_program(object);
  const std::optional<void*> other = answer_of_other_dlsym(handle, name);
  void* found = driver::real_dlsym()(handle, name);
  if (found != nullptr && found == own) {
    if (other == nullptr) return nullptr;
    if (other) hand_on_to(hook, *other);
    return ours;
  }
  if (other) return *other;
  if (found == ours && (own == nullptr || is_whole_process) && find_past_us(handle, name) == nullptr) return nullptr;
  return found;
}

constinit thread_local void* others_answer = nullptr;

/// For a name that we have no hook for.
driver::Dlsym route_past_us(void* handle, const char* name) {
  const std::optional<void*> other = handle == RTLD_NEXT ? std::nullopt : answer_of_other_dlsym(handle, name);
  if (!other) return driver::real_dlsym();
  others_answer = *other;
  return [](void*, const char*) { return others_answer; };
}

/// These give null for a look-up that is no concern of ours.
driver::Dlsym route_cuda_name(void* handle, const char* name, const void* caller) {
  if (driver::is_inside()) return driver::real_dlsym();
  if (std::strncmp(name, "cupti", 5) == 0) measure::Cupti::note_other_client();
  if (std::isupper(static_cast<unsigned char>(name[2])) == 0 || is_nvidias_own(caller)) return nullptr;
  const HookInfo* hook = find_hook(name);
  if (hook == nullptr) {
    if (driver::find_symbol(name) != nullptr && is_driver_newer_than_our_lists()) {
      note_unhooked(name_without_suffixes(name));
    }
    return nullptr;
  }
  if (handle != RTLD_DEFAULT && handle != RTLD_NEXT) return find_in_library;
  // A library that was opened locally also searches what it is linked to. Only the program comes before us.
  const bool searches_process =
      handle == RTLD_NEXT ? is_in_program(caller) : LoadedObject::holding(caller).find(name) == nullptr;
  return searches_process && is_only_ours(*hook) ? find_past_us : driver::real_dlsym();
}

void* find_compiler(void* handle, const char* name) {
  const std::optional<void*> other = answer_of_other_dlsym(handle, name);
  return compilers::stand_in_for(name, other ? *other : driver::real_dlsym()(handle, name));
}

void* find_in_nvml(void* handle, const char* name) {
  const std::optional<void*> other = answer_of_other_dlsym(handle, name);
  return nvml::stand_in_for(name, other ? *other : driver::real_dlsym()(handle, name));
}

/// Whether RTLD_DEFAULT gives the caller what it gives us. Each object has its own order of search.
bool is_global_for(const void* caller, const char* name) {
  const void* needed = LoadedObject::holding(caller).find(name);
  const void* global = driver::real_dlsym()(RTLD_DEFAULT, name);
  return global != nullptr && (needed == nullptr || needed == global);
}

driver::Dlsym route_nv_name(void* handle, const char* name, const void* caller) {
  if (driver::is_inside() || handle == RTLD_NEXT) return nullptr;
  if (!(nvml::is_hooked(name) || compilers::is_followed(name)) || is_nvidias_own(caller)) return nullptr;
  if (nvml::is_hooked(name)) return find_in_nvml;
  return handle != RTLD_DEFAULT || is_global_for(caller, name) ? find_compiler : nullptr;
}

}  // namespace

/// Chooses the function that `dlsym` jumps to. Allocators and sanitizers come here before anything is initialised.
extern "C" __attribute__((used, no_sanitize("address", "thread", "undefined"))) driver::Dlsym elastic_route_dlsym(
    void* handle, const char* name, const void* caller) {
  if (name == nullptr || (has_other_dlsym() && is_asking_other_dlsym())) return driver::real_dlsym();
  const char* bare = name[0] == '_' && name[1] == '_' ? name + 2 : name;
  driver::Dlsym route = nullptr;
  if (name[0] == 'c' && name[1] == 'u') route = route_cuda_name(handle, name, caller);
  if (bare[0] == 'n' && bare[1] == 'v') route = route_nv_name(handle, name, caller);
  if (route != nullptr) return route;
  return has_other_dlsym() ? route_past_us(handle, name) : driver::real_dlsym();
}

}  // namespace elastic::interpose

// A wrapper of dlsym that is preloaded before us finds the next one by glibc's versions.
#define ELASTIC_VERSIONED_DLSYM(name, version, jump)                                               \
  asm(".pushsection .text\n.balign 4\n.globl " name "\n.type " name ", %function\n" name ": " jump \
      "\n"                                                                                         \
      ".symver " name ", dlsym@" version "\n.popsection")

// The real dlsym reads its return address to know who asks, so it is reached by a jump, which C++ cannot promise.
#if defined(__x86_64__)
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, @function
dlsym:
.Ldlsym:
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
ELASTIC_VERSIONED_DLSYM("linked_old_dlsym", "GLIBC_2.2.5", "endbr64; jmp .Ldlsym");
ELASTIC_VERSIONED_DLSYM("linked_dlsym", "GLIBC_2.34", "endbr64; jmp .Ldlsym");
#elif defined(__aarch64__)
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, %function
  .balign 4
dlsym:
.Ldlsym:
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
ELASTIC_VERSIONED_DLSYM("linked_old_dlsym", "GLIBC_2.17", "hint 34; b .Ldlsym");
ELASTIC_VERSIONED_DLSYM("linked_dlsym", "GLIBC_2.34", "hint 34; b .Ldlsym");
#else
#error "CUDA runs on x86-64 and AArch64 only"
#endif
