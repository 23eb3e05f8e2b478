#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

#include "registry/clock.h"

namespace elastic::launch {

/// Time that may be spent in the hope of a gain: a reserve at first, then a hundredth of what passes. Threads may lose
/// each other's entries.
class Allowance {
 public:
  explicit Allowance(std::chrono::milliseconds reserve) : reserve_(reserve) {}

  bool has_some() const { return paid_off_at_.load() - registry::coarse_now() < reserve_ * kOnePartIn; }

  void spend(registry::Clock::duration time) {
    paid_off_at_ = std::max(paid_off_at_.load(), registry::coarse_now()) + time * kOnePartIn;
  }

 private:
  static constexpr int kOnePartIn = 100;

  const std::chrono::milliseconds reserve_;
  std::atomic<registry::Clock::time_point> paid_off_at_{};
};

}  // namespace elastic::launch
