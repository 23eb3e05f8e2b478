#include "limits/meter.h"

#include <algorithm>

namespace elastic::limits {
namespace {

/// Of the GPU's time. Two events take a few microseconds of it.
constexpr Seconds kBetweenSamples{1e-3};
constexpr Seconds kShortestLaunch{2e-6};
/// Each makes another half as likely, so that a deep queue holds few.
constexpr std::size_t kMostPending = 10;

}  // namespace

void Meter::collect() {
  const driver::RelaxedCapture relaxed;
  for (; !pending_.empty() && Events::has_passed(pending_.front().end); pending_.pop_front()) {
    const auto [start, end, weight] = pending_.front();
    const Seconds time = Events::between(start, end);
    account_.add_time(weight * time);
    usual_launch_ += (time - usual_launch_) / 8;
    events_.give_back(start);
    events_.give_back(end);
  }
}

void Meter::catch_up() {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) collect();
}

Meter::Sample Meter::before_launch(CUstream stream) {
  const std::lock_guard lock(mutex_);
  const auto one_in = static_cast<std::uint32_t>(1 + kBetweenSamples / std::max(usual_launch_, kShortestLaunch));
  if (chance_() % one_in != 0) return {};
  collect();
  if (pending_.size() >= kMostPending || chance_() % (1U << pending_.size()) != 0) return {};
  return {.start = events_.record_in(stream), .weight = one_in << pending_.size()};
}

void Meter::after_launch(CUstream stream, Sample sample) {
  if (sample.start == nullptr) return;
  const std::lock_guard lock(mutex_);
  sample.end = events_.record_in(stream);
  sample.end != nullptr ? pending_.push_back(sample) : events_.give_back(sample.start);
}

}  // namespace elastic::limits
