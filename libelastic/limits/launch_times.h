#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <unordered_map>

#include "limits/allowance.h"

namespace elastic::limits {

/// What a launch runs.
struct Work {
  /// The kind of several brief launches that are timed together.
  static constexpr std::uint64_t kGroup = ~std::uint64_t{0};

  std::uint64_t kind = 0;       ///< The same for one kernel on grids of about one size, or for one graph.
  bool is_wide = true;          ///< Other work cannot run beside it.
  bool has_collective = false;  ///< It may wait for other processes, as NCCL's kernels do.
};

/// How long each kind of launch has lately lasted, from when it could begin.
class LaunchTimes {
 public:
  /// The longer of its last two; `unknown` for its first.
  Seconds expected(const Work& work, Seconds unknown) const;
  Seconds shortest(const Work& work) const;
  /// For each launch. Whether it must be timed by itself: of a kind that has long been brief, only a few are.
  bool needs_own_time(const Work& work);

  /// Notes a launch, and returns how much to charge of the time that it `added` to other streams' work. A kernel that
  /// waits for another limited process runs for as long as that rests. If it paid for that, the two would rest ever
  /// longer in turn, so a sudden rise is left out.
  Seconds charge(const Work& work, Seconds lasted, Seconds added);

 private:
  struct Times {
    std::array<Seconds, 2> last;
    Seconds shortest;
    std::uint64_t count = 0;
    Seconds long_until{};  ///< By `worked_`.
  };

  std::unordered_map<std::uint64_t, Times> by_kind_;
  Seconds worked_{};
  Seconds all_long_until_{};
  std::minstd_rand chance_;
  Seconds left_out_{};
};

}  // namespace elastic::limits
