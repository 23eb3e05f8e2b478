#include "launch/workspace/slice_ends.h"

#include <algorithm>
#include <span>

#include "driver/api.h"

namespace elastic::launch {
namespace {

bool is_still_queued(SliceEnds::End& end) {
  if (!end.is_queued) return false;
  const driver::RelaxedCapture relaxed;
  return end.is_queued = driver::api().cuEventQuery(end.event) == CUDA_ERROR_NOT_READY;
}

}  // namespace

SliceEnds::End& SliceEnds::of(std::uint32_t slot) {
  for (std::uint32_t used = used_; used <= slot && !used_.compare_exchange_weak(used, slot + 1);) {
  }
  return ends_[slot];
}

bool SliceEnds::is_any_queued() {
  return std::ranges::any_of(std::span(ends_.data(), used_.load()), [](End& end) {
    const std::lock_guard lock(end.mutex);
    return is_still_queued(end);
  });
}

void SliceEnds::finish_before(CUstream stream) {
  for (End& end : std::span(ends_.data(), used_.load())) {
    const std::lock_guard lock(end.mutex);
    if (is_still_queued(end)) driver::api().cuStreamWaitEvent(stream, end.event, 0);
  }
}

}  // namespace elastic::launch
