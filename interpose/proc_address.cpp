// The CUDA runtime asks the driver for each function by name and version.

#include <string_view>

#include "driver/lookup.h"
#include "interpose/hook.h"
#include "interpose/plain_calls.h"
#include "support/cuda_libraries.h"

namespace elastic::interpose {
namespace {

/// The driver may be several libraries, as on WSL.
bool is_of_another_shim(const void* function) {
  const std::string library = library_at(function);
  return !library.empty() && !library.starts_with("libcuda.so") && !library.starts_with("libnvidia-");
}

/// One name stands for several functions, and later drivers will add more. So an answer is replaced only if the driver
/// gives the same one for the very version that a hook was written for.
template <class Ask>
void substitute(const char* name, void** function, int version, cuuint64_t flags, const Ask& ask) {
  if (name == nullptr || function == nullptr || *function == nullptr) return;
  const std::string_view wanted = name;
  const bool per_thread = (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0;
  bool has_hooks = false;
  const HookInfo* newest = nullptr;
  for (const HookInfo& hook : all_hooks()) {
    if (hook.name != wanted || (hook.per_thread && !per_thread)) continue;
    has_hooks = true;
    void* known = nullptr;
    const cuuint64_t known_flags =
        hook.per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
    if (ask(&known, hook.version, known_flags) != CUDA_SUCCESS || known != *function) continue;
    // An older driver answers a later version with the function that it has.
    if (driver::find_symbol(hook.symbol) == nullptr) continue;
    if (newest == nullptr || hook.version > newest->version) newest = &hook;
  }
  if (newest != nullptr) {
    if (is_of_another_shim(*function)) hand_on_to(*newest, *function);
    *function = reinterpret_cast<void*>(newest->function);
  } else if (has_hooks || version > kClassifiedVersion) {
    // The runtime of a classified release also asks for functions that no header declares.
    note_unhooked(wanted);
  }
}

template <class... Status>
CUresult get_proc_address(Hook hook, const char* name, void** function, int version, cuuint64_t flags,
                          Status*... status) {
  const bool nested = driver::is_inside();
  const Interception next(hook);
  const CUresult result = next(name, function, version, flags, status...);
  if (result != CUDA_SUCCESS || nested) return result;
  substitute(name, function, version, flags, [&](void** known, int known_version, cuuint64_t known_flags) {
    return next(name, known, known_version, known_flags, static_cast<Status*>(nullptr)...);
  });
  return result;
}

}  // namespace

ELASTIC_HOOK(cuGetProcAddress, (const char* name, void** function, int version, cuuint64_t flags)) {
  return get_proc_address(Hook::for_cuGetProcAddress, name, function, version, flags);
}

ELASTIC_HOOK(cuGetProcAddress_v2, (const char* name, void** function, int version, cuuint64_t flags,
                                   CUdriverProcAddressQueryResult* status)) {
  return get_proc_address(Hook::for_cuGetProcAddress_v2, name, function, version, flags, status);
}

}  // namespace elastic::interpose
