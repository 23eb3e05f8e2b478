#pragma once

#include <cstddef>

#include "plan/snapshot.h"
#include "plan/window.h"

namespace elastic::plan {

/// Tells when a settled plan no longer does what it did.
class DriftDetector {
 public:
  /// Without `usual`, the first reading stands for it. The baseline is what the plan had to beat, if anything.
  /// Progress must be unusual in so many `checks` in a row.
  explicit DriftDetector(Progress usual = {}, const Baseline& baseline = {}, int checks = kUnusualChecks)
      : usual_(std::move(usual)), baseline_(baseline), checks_(checks) {}

  void count(const Step& step) {
    launches_ += step.launches;
    unknown_launches_ += step.unknown_launches;
  }
  void start_window() { launches_ = unknown_launches_ = 0; }

  static bool is_long_enough(const Reading& reading);
  /// Takes one reading for each window.
  bool has_changed(const Reading& reading);
  /// The last reading was the first to be unusual.
  bool is_suspicious() const { return unusual_checks_ == 1 || unknown_checks_ != 0; }
  /// In throughput, as a part of the baseline's; 0 if there is none.
  double gain_in(const Reading& reading) const {
    return baseline_.throughput > 0 ? std::max(0.0, throughput_of(reading.progress) / baseline_.throughput - 1) : 0;
  }
  bool delays_latency_tenants() const { return late_checks_ >= kUnusualChecks; }

 private:
  Progress usual_;
  Baseline baseline_;
  int checks_;
  double launches_ = 0;
  double unknown_launches_ = 0;
  int unusual_checks_ = 0;
  int unknown_checks_ = 0;
  int late_checks_ = 0;
};

}  // namespace elastic::plan
