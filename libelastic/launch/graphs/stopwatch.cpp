#include "launch/graphs/stopwatch.h"

#include <algorithm>

#include "driver/graph_api.h"

namespace elastic::launch {

using driver::api;
using measure::GpuTime;

Stopwatch::~Stopwatch() {
  if (!context_->alive) return;
  for (CUevent event : events_) driver::graph_api().cuEventDestroy(event);
}

Result<> Stopwatch::reset(std::size_t laps) {
  laps_ = done_ = 0;
  const driver::RelaxedCapture relaxed;
  const driver::ContextScope scope(context_->handle);
  if (!scope) return Error{"the context could not be entered"};
  events_.reserve(2 * laps);
  while (events_.size() < 2 * laps) {
    CUevent event = nullptr;
    if (auto made = driver::check(api().cuEventCreate(&event, CU_EVENT_DEFAULT), "creating an event"); !made)
      return made;
    events_.push_back(event);
  }
  laps_ = laps;
  return {};
}

bool Stopwatch::begin_lap(CUstream stream) { return api().cuEventRecord(events_[2 * done_], stream) == CUDA_SUCCESS; }

void Stopwatch::end_lap(CUstream stream) {
  if (api().cuEventRecord(events_[2 * done_ + 1], stream) == CUDA_SUCCESS) ++done_;
}

Result<std::optional<GpuTime>> Stopwatch::read() const {
  if (wants_lap()) return std::optional<GpuTime>();
  const driver::RelaxedCapture relaxed;
  std::vector<float> times;
  for (std::size_t lap = laps_; lap-- > 0;) {
    float milliseconds = 0;
    const CUresult status = api().cuEventElapsedTime(&milliseconds, events_[2 * lap], events_[2 * lap + 1]);
    if (status == CUDA_ERROR_NOT_READY) return std::optional<GpuTime>();
    if (auto read = driver::check(status, "reading an event"); !read) return read.error();
    times.push_back(milliseconds);
  }
  std::ranges::sort(times);
  return std::optional<GpuTime>(std::chrono::duration<double, std::milli>(times[(times.size() - 1) / 2]));
}

}  // namespace elastic::launch
