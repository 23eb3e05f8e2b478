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

Clock::duration longest_lag(double share) { return in_ticks(Allowance::kMostTurnsLate * Allowance::kTurn / share); }

Clock::duration lag_in(std::uint64_t word, double share) {
  return Clock::duration(std::min<std::uint64_t>(word, longest_lag(share).count()));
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

/// Once it has lasted long enough. Returns `now`, or when to try again.
Clock::time_point Allowance::end_rest(double share, Clock::time_point now) {
  const Clock::time_point end = moment_in(rests_.end, now);
  // An end that is still to come is damaged, and its deadline would never be reached.
  const Clock::time_point opens_at = rests_.end > peers::ticks_of(now) ? now : line_.ask(end + longest_lag(share), now);
  if (opens_at == now && rests_.is_resting.exchange(0) != 0) {
    // So a turn that begins late is no longer than others.
    const Clock::duration lag = std::min(now - end, longest_lag(share));
    rests_.due += (lag - lag_in(rests_.lag.exchange(lag.count()), share)).count();
  }
  return opens_at;
}

Clock::time_point Allowance::opens_at(double share, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  // Read first, so that it is past what is due only if it is damaged.
  const std::uint64_t end = rests_.end;
  const Clock::time_point due = pay(share, now);
  Clock::time_point opens_at = end > peers::ticks_of(due) ? now : std::max(moment_in(end, due), now);
  if (opens_at == now && due - now > kTurn / share - kTurn) {
    const Clock::time_point earliest = due - lag_in(rests_.lag, share);
    opens_at = std::max(earliest, now);
    rests_.end = peers::ticks_of(earliest);
    rests_.is_resting = 1;
    line_.leave();
  }
  takes_turns_ = peers::is_near(rests_.end, now, 2 * longest_lag(share));
  if (opens_at == now && rests_.is_resting != 0) opens_at = end_rest(share, now);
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

void Allowance::note_work(Clock::time_point until, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (takes_turns_) line_.note_work(until, now);
}

Seconds Allowance::held() {
  const std::lock_guard lock(mutex_);
  return held_ - std::max<Seconds>(Seconds(), held_until_ - Clock::now());
}

}  // namespace elastic::limits
