#include "limits/allowance.h"

#include <algorithm>
#include <utility>

#include "support/log.h"

namespace elastic::limits {

/// Returns how much unused time may be made up for: a round of the other processes' turns. Ranks that wait for each
/// other all ask at once, and none can use its turn before the last has one. The order in which they ask varies, so the
/// longer of two rounds counts.
Seconds Allowance::count_turn(double share) {
  const std::uint64_t before = turns_.count++;
  const std::uint64_t between = before - std::exchange(counted_, before + 1);
  const std::uint64_t round = std::max(between, std::exchange(turns_between_, between));
  return std::min(static_cast<double>(round) * kTurn / share, kLongestRest);
}

Clock::time_point Allowance::opens_at(double share, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (balance_ > Seconds() || now < opens_at_) return opens_at_;
  const Seconds debt = -balance_ / share;
  if (debt + balance_ > kLongestRest)
    log::insist_once("long launch",
                     "a launch ran too long for a rest to make up for it, so the compute limit was passed");
  const Clock::duration leeway = in_ticks(count_turn(share));
  std::uint64_t seen = turns_.next;
  Clock::time_point due;
  do {
    // The word may hold anything, as after a reboot.
    const Clock::time_point turn{Clock::duration(std::min(seen, peers::ticks_of(now + in_ticks(kLongestRest))))};
    due =
        std::clamp(std::max(turn, overdrawn_at_ - leeway) + in_ticks(debt), now - leeway, now + in_ticks(kLongestRest));
  } while (!turns_.next.compare_exchange_weak(seen, peers::ticks_of(due + in_ticks(kTurn / share))));
  opens_at_ = std::max(due, now);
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
