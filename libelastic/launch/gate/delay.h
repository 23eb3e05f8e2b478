#pragma once

#include <atomic>
#include <cstdint>

#include "plan/budget.h"
#include "registry/clock.h"

namespace elastic::launch {

/// By how much threads may be behind because they were held, which is what they can lose if they have other work.
class Delay {
 public:
  using Clock = registry::Clock;

  constexpr explicit Delay(plan::Duration most) : budget_(most, most, 0.01) {}

  bool may_grow(Clock::time_point now) const { return now >= rests_until_.load(); }

  void add(Clock::time_point from, Clock::time_point to) {
    budget_.at(to.time_since_epoch()).add(from - to);
    if (budget_.allows()) return;
    rests_until_ = to + kRest;
    longest_queue_ = 0;
  }

  /// For that of one thread, while it may not grow. If the thread's queue then keeps its length, the GPU sets its pace,
  /// and it is where it would have been anyway.
  void see_queue(std::uint32_t launches, Clock::time_point now, Clock::duration patience) {
    if (launches > longest_queue_) {
      longest_queue_ = launches;
      grown_at_ = now;
    } else if (now - grown_at_ > patience && 4 * launches >= 3 * longest_queue_) {
      rests_until_ = Clock::time_point();
      budget_.add(kRest);
    }
  }

 private:
  /// Once the budget is spent, until there is enough again to be of use.
  static constexpr std::chrono::minutes kRest{1};

  plan::Budget budget_;
  std::atomic<Clock::time_point> rests_until_{};
  std::atomic<std::uint32_t> longest_queue_{0};
  Clock::time_point grown_at_;
};

}  // namespace elastic::launch
