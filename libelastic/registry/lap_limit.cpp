#include "registry/lap_limit.h"

#include "driver/api.h"

namespace elastic::registry {

bool LapLimit::admits(CUcontext context, std::uint64_t stream_id, CUstream stream) {
  Laps& laps = by_stream_[stream_id % by_stream_.size()];
  const std::unique_lock lock(laps.mutex, std::try_to_lock);
  if (!lock) return false;
  const driver::RelaxedCapture relaxed;
  CUevent& event = laps.reached[laps.oldest];
  if (!driver::ensure_event_in(context, event)) return false;
  if (driver::api().cuEventQuery(event) != CUDA_SUCCESS || driver::api().cuEventRecord(event, stream) != CUDA_SUCCESS)
    return false;
  laps.oldest = (laps.oldest + 1) % kMostLaps;
  return true;
}

}  // namespace elastic::registry
