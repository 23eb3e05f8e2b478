#pragma once

#include <cstddef>

#include "measure/window.h"

namespace elastic::schedule {

/// A tenant that finishes nothing for this long waits for something, or is starved. `round` is as for Trials.
inline measure::GpuTime blocked_after(measure::GpuTime round) {
  constexpr int kRounds = 8;
  return std::chrono::milliseconds(20) + kRounds * round;
}

/// Tells when a settled plan no longer does what it did.
class DriftDetector {
 public:
  /// Without `usual`, the first reading stands for it.
  explicit DriftDetector(plan::Progress usual = {}, const plan::Baseline& baseline = {})
      : usual_(std::move(usual)), baseline_(baseline) {}

  /// The baseline holds only for a plan that had to beat it.
  static DriftDetector under(const plan::Contest& contest, const plan::Plan& plan, plan::Progress usual,
                             const plan::Baseline& baseline);

  void count_launch(bool is_known);
  void start_window() { launches_ = unknown_launches_ = 0; }

  static bool is_long_enough(const measure::Reading& reading);
  /// Takes one reading for each window.
  bool has_changed(const measure::Reading& reading);
  bool delays_guests() const;

 private:
  plan::Progress usual_;
  plan::Baseline baseline_;
  std::size_t launches_ = 0;
  std::size_t unknown_launches_ = 0;
  int unusual_windows_ = 0;
  int late_windows_ = 0;
};

}  // namespace elastic::schedule
