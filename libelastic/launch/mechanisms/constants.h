#pragma once

#include <algorithm>

#include "driver/api.h"
#include "launch/gate/stream_locks.h"
#include "registry/kernel.h"
#include "registry/stream.h"

// Forms that have their own `__constant__` variables, which each launch fills from the original's.
namespace elastic::launch {

/// Whether nothing can come between the copy and the launch. A copy also takes a place in the driver's queue, which
/// behind a wait does not come free.
inline bool may_copy_constants(const registry::Forms& forms, const registry::Stream& stream, StreamLocks::Hold& hold) {
  return forms.with_copied_constants() != nullptr && stream.context->waiting_work->nothing_waits() &&
         hold.close(stream.is_blocking);
}

inline bool owns_constants(registry::Kernel& kernel, const registry::Stream& stream) {
  std::uint64_t owner = 0;
  return kernel.owner_of_constants.compare_exchange_strong(owner, stream.id + 1) || owner == stream.id + 1;
}

inline bool copy_constants(const registry::Form& form, CUstream stream) {
  return std::ranges::all_of(form.constants, [stream](const registry::ConstantCopy& constant) {
    return driver::api().cuMemcpyDtoDAsync(constant.copy, constant.original, constant.bytes, stream) == CUDA_SUCCESS;
  });
}

}  // namespace elastic::launch
