#include "schedule/drift_detector.h"

#include <algorithm>

#include "plan/search.h"

namespace elastic::schedule {
namespace {

constexpr measure::GpuTime kCheckEvery = std::chrono::milliseconds(100);
constexpr std::size_t kMarksPerCheck = 12;
constexpr double kUnusualChange = 0.15;
constexpr int kUnusualWindows = 2;

// Units that are all busy bring a GPU to its power limit within a second, and its clock then falls by about a fifth. A
// search would let it cool and find the same plan, so one that still clearly gains may slow down by more.
constexpr double kClearGain = 1.2;
constexpr double kUnusualFallOfClearGain = 0.3;

}  // namespace

DriftDetector DriftDetector::under(const plan::Contest& contest, const plan::Plan& plan, plan::Progress usual,
                                   const plan::Baseline& baseline) {
  const bool had_to_win = !plan::is_native(plan) && plan != plan::fallback_plan(contest);
  return DriftDetector(std::move(usual), had_to_win ? baseline : plan::Baseline());
}

void DriftDetector::count_launch(bool is_known) {
  ++launches_;
  if (!is_known) ++unknown_launches_;
}

bool DriftDetector::is_long_enough(const measure::Reading& reading) {
  // Long launches differ little from one to the next.
  const std::size_t enough = reading.length >= 2 * kCheckEvery ? kMarksPerCheck / 3 : kMarksPerCheck;
  return reading.length >= kCheckEvery && reading.fewest_marks >= enough;
}

bool DriftDetector::delays_guests() const { return late_windows_ >= kUnusualWindows; }

bool DriftDetector::has_changed(const measure::Reading& reading) {
  if (usual_.empty()) usual_ = reading.progress;
  const bool clearly_gains =
      baseline_.throughput > 0 && plan::throughput_of(reading.progress) > kClearGain * baseline_.throughput;
  const auto is_alike = [clearly_gains](double usual, double now) {
    if (now > usual) return now - usual <= kUnusualChange * now;
    return usual - now <= (clearly_gains ? kUnusualFallOfClearGain : kUnusualChange) * usual;
  };
  const bool unusual = !std::ranges::equal(usual_, reading.progress, is_alike) || 4 * unknown_launches_ > launches_;
  unusual_windows_ = unusual ? unusual_windows_ + 1 : 0;
  // A guest may come more seldom than a check.
  if (reading.waits > 0) late_windows_ = reading.wait > baseline_.wait ? late_windows_ + 1 : 0;
  return unusual_windows_ >= kUnusualWindows || delays_guests();
}

}  // namespace elastic::schedule
