#pragma once

#include <chrono>
#include <mutex>

#include "peers/job_account.h"
#include "registry/clock.h"

namespace elastic::limits {

using registry::Clock;
using Seconds = std::chrono::duration<double>;

inline Clock::duration in_ticks(Seconds time) { return std::chrono::duration_cast<Clock::duration>(time); }

/// Gives a tenant a share of the GPU's time, in turns. A turn is followed by a rest in proportion to what was spent in
/// it. Processes that have `turns` in common have the share in common too, and their turns do not overlap.
class Allowance {
 public:
  /// Long beside a time slice, so that a neighbour is seldom disturbed, and short beside a second.
  static constexpr Seconds kTurn{0.01};
  /// More would seem a hang.
  static constexpr Seconds kLongestRest{30};

  explicit Allowance(peers::Turns& turns) : turns_(turns), counted_(turns.count) {}

  /// When the next launch may be made.
  Clock::time_point opens_at(double share, Clock::time_point now);
  void spend(Seconds time, Clock::time_point launched_at);
  /// For which it has been closed while a launch waited.
  Seconds held();

 private:
  Seconds count_turn(double share);

  peers::Turns& turns_;
  std::mutex mutex_;
  std::uint64_t counted_;            ///< The turns up to this process's last.
  std::uint64_t turns_between_ = 0;  ///< The others', between its last two.
  Seconds balance_{};
  Clock::time_point overdrawn_at_;
  Clock::time_point opens_at_;
  Seconds held_{};
};

}  // namespace elastic::limits
