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
  const bool still_gains =
      baseline_.throughput > 0 && throughput_of(reading.progress) > kStillGains * baseline_.throughput;
  const auto is_alike = [still_gains](double usual, double now) {
    // Of two that one thread feeds, the faster may run ahead for as long as its queue lasts.
    if (now > usual) return (still_gains && now <= 1) || now - usual <= kUnusualChange * now;
    return usual - now <= (still_gains ? kUnusualFallOfGain : kUnusualChange) * usual;
  };
  const bool is_unusual =
      !std::ranges::equal(usual_, reading.progress, is_alike) || unknown_launches_ > kMostUnknown * launches_;
  unusual_checks_ = is_unusual ? unusual_checks_ + 1 : 0;
  // A latency tenant may come more seldom than a check.
  if (reading.waits > 0) late_checks_ = reading.wait > baseline_.wait ? late_checks_ + 1 : 0;
  return unusual_checks_ >= kUnusualChecks || delays_latency_tenants();
}

}  // namespace elastic::plan
