#include "launch/gate/turn.h"

#include "driver/api.h"

namespace elastic::launch {

using driver::api;

void Turn::take(registry::Context& context, const measure::Probe& probe, CUstream stream) {
  registry::Turns& turns = context.turns;
  // The others would wait for all of a deep queue.
  if (probe.is_deep()) turns.left = 0;
  context.has_held_back = true;
  std::unique_lock lock(turns.mutex);
  // Nothing may be put behind work that waits, perhaps for this very launch.
  if (turns.left <= 0 || !context.waiting_work->nothing_waits()) return;
  --turns.left;
  if (!driver::ensure_event_in(context.handle, turns.last)) return;
  if (api().cuStreamWaitEvent(stream, turns.last, 0) != CUDA_SUCCESS) return;
  turns.is_queued = true;
  lock_ = std::move(lock);
  last_ = turns.last;
  stream_ = stream;
}

Turn::~Turn() {
  if (is_taken()) api().cuEventRecord(last_, stream_);
}

bool Turn::is_any_queued(registry::Context& context) {
  registry::Turns& turns = context.turns;
  const std::lock_guard lock(turns.mutex);
  if (!turns.is_queued) return false;
  const driver::RelaxedCapture relaxed;
  return turns.is_queued = api().cuEventQuery(turns.last) == CUDA_ERROR_NOT_READY;
}

void Turn::finish_before(registry::Context& context, CUstream stream) {
  if (is_any_queued(context)) api().cuStreamWaitEvent(stream, context.turns.last, 0);
}

}  // namespace elastic::launch
