#pragma once

#include <cstddef>

#include "measure/window.h"

namespace elastic::schedule {

/// Tells when a settled plan no longer does what it did.
class Steadiness {
 public:
  /// Without `usual`, the first reading stands for it.
  explicit Steadiness(plan::Progress usual = {}, const plan::Baseline& baseline = {})
      : usual_(std::move(usual)), baseline_(baseline) {}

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
