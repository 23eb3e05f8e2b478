#include "limits/allowance.h"

#include <algorithm>
#include <utility>

#include "support/log.h"

namespace elastic::limits {
namespace {

/// Ranks leave a barrier within a third of this.
constexpr std::chrono::milliseconds kSameStep{1};

/// A word may hold anything, as after a reboot.
Clock::time_point moment_in(std::uint64_t word, Clock::time_point latest) {
  return Clock::time_point{Clock::duration(std::min(word, peers::ticks_of(latest)))};
}

}  // namespace

/// Returns when all that has been spent is made up for.
Clock::time_point Allowance::pay(double share, Clock::time_point now) {
  const Seconds spent = std::exchange(unpaid_, Seconds());
  if (spent / share - spent > kLongestRest)
    log::insist_once("long launch",
                     "a launch ran too long for a rest to make up for it, so the compute limit was passed");
  const Clock::time_point latest = now + in_ticks(kLongestRest);
  // A little unused time is kept, since a thread wakes late from a rest.
  const Clock::time_point earliest = unpaid_since_ - in_ticks(kTurn);
  std::uint64_t seen = rests_.due;
  Clock::time_point due;
  do {
    due = std::min(std::max(moment_in(seen, latest), earliest) + in_ticks(spent / share), latest);
  } while (peers::ticks_of(due) != seen && !rests_.due.compare_exchange_weak(seen, peers::ticks_of(due)));
  return due;
}

Clock::time_point Allowance::opens_at(double share, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  // Read first, so that it is past what is due only if it is damaged.
  const std::uint64_t end = rests_.end;
  const Clock::time_point due = pay(share, now);
  Clock::time_point opens_at = end > peers::ticks_of(due) ? now : std::max(moment_in(end, due), now);
  if (opens_at == now && due - now > kTurn / share - kTurn) {
    opens_at = due;
    rests_.end = peers::ticks_of(due);
  }
  // Each process pays only when it comes, so a rank may find a rest that the one just before it did not.
  const std::uint64_t entered = rests_.entered;
  const bool joins = entered > entered_ && peers::is_near(entered, now, kSameStep);
  if (opens_at == now) rests_.entered = peers::ticks_of(now);
  if (opens_at == now || joins) {
    entered_ = std::max(joins ? entered : 0, peers::ticks_of(now));
    return now;
  }
  if (opens_at > held_until_) held_ += opens_at - std::max(now, std::exchange(held_until_, opens_at));
  return opens_at;
}

void Allowance::spend(Seconds time, Clock::time_point launched_at) {
  const std::lock_guard lock(mutex_);
  if (unpaid_ == Seconds()) unpaid_since_ = launched_at;
  unpaid_ += time;
}

Seconds Allowance::held() {
  const std::lock_guard lock(mutex_);
  return held_ - std::max<Seconds>(Seconds(), held_until_ - Clock::now());
}

}  // namespace elastic::limits
