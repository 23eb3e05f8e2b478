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
  bool has_some() const { return paid_off_at_.load() - registry::coarse_now() < kReserve * kOnePartIn; }

  void spend(registry::Clock::duration time) {
    paid_off_at_ = std::max(paid_off_at_.load(), registry::coarse_now()) + time * kOnePartIn;
  }

 private:
  static constexpr std::chrono::milliseconds kReserve{60};
  static constexpr int kOnePartIn = 100;

  std::atomic<registry::Clock::time_point> paid_off_at_{};
};

}  // namespace elastic::launch
