#include "launch/workspace/graph_jobs.h"

#include "device/job.h"
#include "driver/graph_api.h"

namespace elastic::launch {

std::optional<CUdeviceptr> GraphJobs::take() {
  const std::lock_guard lock(mutex_);
  if (free_.empty()) reclaim();
  if (free_.empty()) return used_ == kCount ? std::nullopt : std::optional(first_ + used_++ * sizeof(device::Job));
  const CUdeviceptr job = free_.back();
  free_.pop_back();
  return job;
}

void GraphJobs::give_back(std::vector<CUdeviceptr> jobs, CUevent ended) {
  const std::lock_guard lock(mutex_);
  returned_.push_back({std::move(jobs), ended});
}

// Stops at the first that is still running, which goes to the back, so a call costs little however many wait.
void GraphJobs::reclaim() {
  while (!returned_.empty()) {
    Returned oldest = std::move(returned_.front());
    returned_.pop_front();
    if (driver::api().cuEventQuery(oldest.ended) != CUDA_SUCCESS) return returned_.push_back(std::move(oldest));
    driver::api().cuEventDestroy(oldest.ended);
    free_.insert(free_.end(), oldest.jobs.begin(), oldest.jobs.end());
  }
}

}  // namespace elastic::launch
