#include "plan/drift_detector.h"

#include <algorithm>

namespace elastic::plan {

bool DriftDetector::is_long_enough(const Reading& reading) {
  // Long steps differ little from one to the next.
  const std::size_t enough = reading.length >= 2 * kCheckEvery ? kStepsPerCheck / 3 : kStepsPerCheck;
  return reading.length >= kCheckEvery && reading.fewest_steps >= enough;
}

bool DriftDetector::has_changed(const Reading& reading) {
  if (usual_.empty()) usual_ = reading.progress;
  const double ratio = baseline_.throughput > 0 ? throughput_of(reading.progress) / baseline_.throughput : 0;
  const auto is_alike = [ratio](double usual, double now) {
    // Of two that one thread feeds, the faster may run ahead for as long as its queue lasts.
    if (now > usual) return (ratio > kStillGains && now <= 1) || now - usual <= kUnusualChange * now;
    return usual - now <= (ratio >= kLeastThroughput ? kUnusualFallOfGain : kUnusualChange) * usual;
  };
  unusual_checks_ = std::ranges::equal(usual_, reading.progress, is_alike) ? 0 : unusual_checks_ + 1;
  unknown_checks_ = unknown_launches_ > kMostUnknown * launches_ ? unknown_checks_ + 1 : 0;
  // A latency tenant may come more seldom than a check.
  if (reading.waits > 0) late_checks_ = reading.wait > baseline_.wait ? late_checks_ + 1 : 0;
  return unusual_checks_ >= checks_ || unknown_checks_ >= kUnusualChecks || delays_latency_tenants();
}

}  // namespace elastic::plan
