// The call by which a program plans its use of device memory.

#include "interpose/hook.h"

namespace elastic::interpose {

ELASTIC_HOOK(cuMemGetInfo_v2, (std::size_t * free_bytes, std::size_t* total_bytes)) {
  const Interception next(Hook::for_cuMemGetInfo_v2);
  const CUresult status = next(free_bytes, total_bytes);
  if (status != CUDA_SUCCESS || free_bytes == nullptr) return status;
  next.with_runtime([free_bytes](runtime::Runtime& runtime) {
    if (!runtime.options().schedules_all()) return;
    if (const auto context = runtime.registry().current_context())
      *free_bytes = context->spare_memory.set_aside_from(*free_bytes);
  });
  return status;
}

}  // namespace elastic::interpose
