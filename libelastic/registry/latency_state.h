#pragma once

#include <atomic>
#include <cstdint>

#include "registry/clock.h"

namespace elastic::registry {

/// A stream's part in pausing batch work for requests.
struct LatencyState {
  std::atomic<bool> is_involved{false};  ///< Each of its launches matters.
  std::atomic<bool> has_checkpoints{false};
  std::atomic<Clock::time_point> joined_at{};  ///< To a stream of higher priority, or to one that was.
  /// Room is judged against pauses, so a server's waits tell the planner nothing until those have had their trial.
  std::atomic<Clock::time_point> tries_pauses_until{};
  /// Of its last request, if that had several kernels: a pause delays only the first, so one wait says little.
  std::atomic<float> microseconds_per_kernel{0};
  std::atomic<float> microseconds_since_checkpoint{0};

  /// For the report. Times are in microseconds.
  std::atomic<std::uint64_t> requests{0};
  std::atomic<double> median{0};
  std::atomic<double> p99{0};
  std::atomic<double> target{0};
  std::atomic<const char*> cause_of_miss{""};
  std::atomic<double> yielded{0};
  std::atomic<double> context_yielded{0};  ///< At its last launch.
};

}  // namespace elastic::registry
