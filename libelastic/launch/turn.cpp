#include "launch/turn.h"

#include "driver/api.h"

namespace elastic::launch {

using driver::api;

void Turn::take(const registry::Registry& registry, registry::Context& context, CUstream stream) {
  registry::Turns& turns = context.turns;
  std::unique_lock lock(turns.mutex);
  // Nothing may be put behind work that waits, perhaps for this very launch.
  if (turns.left <= 0 || !registry.nothing_waits(context)) return;
  --turns.left;
  if (turns.last == nullptr) {
    const driver::ContextScope scope(context.handle);
    if (!scope || api().cuEventCreate(&turns.last, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) return;
  }
  if (api().cuStreamWaitEvent(stream, turns.last, 0) != CUDA_SUCCESS) return;
  lock_ = std::move(lock);
  last_ = turns.last;
  stream_ = stream;
}

Turn::~Turn() {
  if (is_taken()) api().cuEventRecord(last_, stream_);
}

}  // namespace elastic::launch
