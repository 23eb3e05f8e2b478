#pragma once

#include <span>

#include "limits/allowance.h"

namespace elastic::limits {

/// Evenly spaced moments of the last few seconds, each marked if one of a job's processes then had work on the GPU.
/// Ranks work at the same time, and the job pays for that time only once.
class BusyPoints {
 public:
  /// With no words, nothing is shared.
  explicit BusyPoints(std::span<peers::Word> words = {}) : words_(words) {}

  /// Returns how much of the stretch was marked before. That is right in the mean, also for very short ones.
  Seconds mark(Clock::time_point from, Clock::time_point until);

 private:
  std::span<peers::Word> words_;
};

}  // namespace elastic::limits
