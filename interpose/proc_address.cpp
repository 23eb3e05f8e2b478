// The CUDA runtime asks the driver for each function by name and version.

#include <cstring>
#include <string_view>

#include "interpose/hook.h"

namespace elastic::interpose {
namespace {

bool changes_executable_graphs(std::string_view name) {
  const auto holds = [name](std::string_view part) { return name.find(part) != std::string_view::npos; };
  return (name.starts_with("cuGraphExec") && (holds("Set") || holds("Update"))) || name == "cuGraphNodeSetEnabled";
}

/// One name stands for several functions, and later drivers will add more. So an answer is replaced only if the driver
/// gives the same one for the very version that a hook was written for.
template <class Ask>
void substitute(const char* name, void** function, const Ask& ask) {
  if (name == nullptr || function == nullptr || *function == nullptr) return;
  for (const HookInfo& hook : all_hooks()) {
    if (std::strcmp(hook.name, name) != 0) continue;
    void* known = nullptr;
    const cuuint64_t flags =
        hook.per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
    if (ask(&known, hook.version, flags) != CUDA_SUCCESS || known != *function) continue;
    *function = reinterpret_cast<void*>(hook.function);
    return;
  }
  if (changes_executable_graphs(name)) launch::Graphs::distrust_all();
}

template <class... Status>
CUresult get_proc_address(Hook hook, const char* name, void** function, int version, cuuint64_t flags,
                          Status*... status) {
  const bool nested = driver::is_inside();
  const Interception next(hook);
  const CUresult result = next(name, function, version, flags, status...);
  if (result != CUDA_SUCCESS || nested) return result;
  substitute(name, function, [&](void** known, int known_version, cuuint64_t known_flags) {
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
