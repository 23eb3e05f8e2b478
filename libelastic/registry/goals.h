#pragma once

#include <atomic>
#include <cstdint>

#include "plan/assignment.h"
#include "registry/clock.h"
#include "support/reason.h"
#include "support/rules.h"

namespace elastic::registry {

/// What the program has asked for one stream. Zero is unset.
struct StreamGoals {
  std::atomic<double> share{0};
  std::atomic<double> weight{0};
  std::atomic<double> latency_ms{0};
  std::atomic<LatencyClass> latency_class{LatencyClass::unset};
  int own_priority = 0;  ///< From before it had a class. The stream's order guards it.

  /// A cap that its kernels cannot be resized to, and that therefore limits its time. The planner sets it.
  std::atomic<double> cap_in_time{1};

  /// The SMs for kernels that cannot be rewritten. It outlasts the share, as the launches made under that do.
  std::atomic<plan::Assignment> partition{};
  std::atomic<Clock::time_point> waited_in_vain_at{};

  /// Launches that could not be held to the share.
  std::atomic<std::uint64_t> misses{0};
  std::atomic<Reason> last_miss{Reason::none};

  bool has_share() const { return share.load(std::memory_order_relaxed) != 0; }
  bool asks_for_planner() const {
    return weight.load(std::memory_order_relaxed) != 0 ||
           latency_class.load(std::memory_order_relaxed) != LatencyClass::unset;
  }
  bool are_any() const { return has_share() || asks_for_planner() || latency_ms != 0; }
};

}  // namespace elastic::registry
