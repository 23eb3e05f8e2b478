#pragma once

#include <algorithm>
#include <optional>

#include "measure/note.h"
#include "registry/clock.h"

namespace elastic::schedule {

/// Puts a context's marks on the host's clock, which all processes share. A mark is seen some time after it is reached,
/// so the least difference between the two is the truest.
class HostTime {
 public:
  void see(measure::GpuTime reached, registry::Clock::time_point seen) {
    constexpr double kMostDrift = 1e-4;
    const measure::GpuTime difference = seen.time_since_epoch() - reached;
    offset_ =
        offset_ ? std::min<measure::GpuTime>(*offset_ + kMostDrift * (seen - last_seen_), difference) : difference;
    last_seen_ = seen;
  }

  /// From the context's times to the host's.
  measure::GpuTime offset() const { return offset_.value_or(measure::GpuTime()); }

 private:
  std::optional<measure::GpuTime> offset_;
  registry::Clock::time_point last_seen_;
};

}  // namespace elastic::schedule
