#include "limits/allowance.h"

#include <algorithm>

#include "support/log.h"

namespace elastic::limits {

Clock::time_point Allowance::opens_at(double share, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (balance_ > Seconds() || now < opens_at_) return opens_at_;
  const Seconds debt = -balance_ / share;
  if (debt + balance_ > kLongestRest)
    log::insist_once("long launch",
                     "a launch ran too long for a rest to make up for it, so the compute limit was passed");
  std::uint64_t seen = next_turn_;
  do {
    // The word may hold anything, as after a reboot.
    const Clock::time_point turn{Clock::duration(std::min(seen, peers::ticks_of(now + in_ticks(kLongestRest))))};
    opens_at_ = std::clamp(std::max(turn, overdrawn_at_) + in_ticks(debt), now, now + in_ticks(kLongestRest));
  } while (!next_turn_.compare_exchange_weak(seen, peers::ticks_of(opens_at_ + in_ticks(kTurn / share))));
  balance_ = kTurn;
  held_ += opens_at_ - now;
  return opens_at_;
}

void Allowance::spend(Seconds time, Clock::time_point launched_at) {
  const std::lock_guard lock(mutex_);
  if (balance_ > Seconds()) overdrawn_at_ = launched_at;
  balance_ -= time;
}

Seconds Allowance::held() {
  const std::lock_guard lock(mutex_);
  return held_ - std::max<Seconds>(Seconds(), opens_at_ - Clock::now());
}

}  // namespace elastic::limits
