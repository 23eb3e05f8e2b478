#pragma once

#include <chrono>
#include <mutex>

#include "limits/line.h"
#include "peers/job_account.h"
#include "registry/clock.h"

namespace elastic::limits {

using registry::Clock;
using Seconds = std::chrono::duration<double>;

inline Clock::duration in_ticks(Seconds time) { return std::chrono::duration_cast<Clock::duration>(time); }

/// Gives a tenant a share of the GPU's time, in turns. A turn is followed by a rest in proportion to what was spent in
/// it. Processes that have `rests` in common have the share in common too. They work and rest together, since ranks
/// wait for each other and their kernels may overlap.
class Allowance {
 public:
  /// Long beside a time slice, so that a neighbour is seldom disturbed, and short beside a second.
  static constexpr Seconds kTurn{0.01};
  /// More would seem a hang.
  static constexpr Seconds kLongestRest{30};

  /// A turn waits in line for as long as so many turns and their rests take. That is made up for, so it can move two
  /// hundredths of the GPU's time from one second into the next.
  static constexpr double kMostTurnsLate = 2;

  explicit Allowance(peers::Rests& rests, Line line = Line()) : rests_(rests), line_(line) {}

  /// When the next launch may be made.
  Clock::time_point opens_at(double share, Clock::time_point now);
  void spend(Seconds time, Clock::time_point launched_at);
  /// Tells other tenants when the queued work should end.
  void note_work(Clock::time_point until, Clock::time_point now);
  /// For which it has been closed while a launch waited.
  Seconds held();

 private:
  Clock::time_point pay(double share, Clock::time_point now);
  Clock::time_point end_rest(double share, Clock::time_point now);

  peers::Rests& rests_;
  Line line_;
  std::mutex mutex_;
  /// It has lately had to rest. One that keeps below its share is in nobody's way for long.
  bool takes_turns_ = false;
  Seconds unpaid_{};
  Clock::time_point unpaid_since_;
  std::uint64_t entered_ = 0;  ///< When this process last got in.
  Clock::time_point held_until_;
  Seconds held_{};
};

}  // namespace elastic::limits
