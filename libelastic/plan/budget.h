#pragma once

#include <algorithm>
#include <atomic>

#include "plan/tuning.h"

namespace elastic::plan {

/// How long to try nothing after a failure, given how long that was after the last.
inline Duration next_back_off(Duration last) { return std::clamp(2 * last, kFirstBackOff, kLongestBackOff); }

/// Time that may be lost in the hope of a gain: some at first, then a part of what passes. Gains pay for further
/// losses. Threads that share one may lose each other's entries.
class Budget {
 public:
  constexpr explicit Budget(Duration first = kFirstCredit, Duration most = kMostCredit,
                            double part_of_time = kToleratedLoss)
      : most_(most), part_of_time_(part_of_time), credit_(first) {}

  Budget& at(Time now) {
    add(part_of_time_ * std::max(now - seen_.exchange(now), Duration()));
    return *this;
  }
  void add(Duration gain) { credit_ = std::min(credit_.load() + gain, most_); }
  bool allows(Duration risk = {}) const { return credit_.load() >= std::min(risk, most_); }

 private:
  const Duration most_;
  const double part_of_time_;
  std::atomic<Duration> credit_;
  std::atomic<Time> seen_{Time::max()};
};

}  // namespace elastic::plan
