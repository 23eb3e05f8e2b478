#pragma once

#include <cstddef>

#include "measure/window.h"

namespace elastic::schedule {

/// Tells when a settled plan no longer does what it did.
class Steadiness {
 public:
  /// Without `usual`, the first reading stands for it. Guests must wait less than `longest_wait`.
  explicit Steadiness(plan::Progress usual = {}, plan::Wait longest_wait = plan::Wait::max())
      : usual_(std::move(usual)), longest_wait_(longest_wait) {}

  void count_launch(bool is_known);
  void start_window() { launches_ = unknown_launches_ = 0; }

  static bool is_long_enough(const measure::Reading& reading);
  /// Takes one reading for each window.
  bool has_changed(const measure::Reading& reading);
  bool delays_guests(const measure::Reading& reading) const;

 private:
  plan::Progress usual_;
  plan::Wait longest_wait_;
  std::size_t launches_ = 0;
  std::size_t unknown_launches_ = 0;
  int unusual_windows_ = 0;
};

}  // namespace elastic::schedule
