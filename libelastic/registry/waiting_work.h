#pragma once

#include <atomic>
#include <cstdint>

#include "registry/clock.h"

namespace elastic::registry {

/// What in the process may wait for work that comes later. A stream of ours could be stuck behind that, since streams
/// share hardware queues, and it could take all of a partition's SMs. Events cross contexts, so there is one for all.
struct WaitingWork {
  /// Of the kernels that have been launched: those not yet looked at, and those that may wait for another launch.
  std::atomic<std::uint32_t> unvetted_kernels{0};
  std::atomic<std::uint32_t> waiting_kernels{0};
  std::atomic<bool> has_waiting_call{false};      ///< It has ever made one.
  std::atomic<bool> has_whole_gpu_kernel{false};  ///< It has launched one whose blocks wait for each other.
  std::atomic<bool> is_endless{false};            ///< Such work may begin at any time, with no call.

  std::atomic<std::uint64_t> submitted{0};
  std::atomic<Clock::time_point> submitted_at{};
  std::atomic<std::uint64_t> finished{0};  ///< So many of those are known to be.

  bool nothing_waits() const { return unvetted_kernels == 0 && !may_wait(); }
  /// Whether something that can is known, and may not have ended.
  bool may_wait() const { return finished != submitted; }
  bool is_only_one_kernel() const { return unvetted_kernels + waiting_kernels == 1 && !has_waiting_call; }

  /// These come past the gate, and before the work is queued.
  void note_submission() {
    submitted_at = coarse_now();
    ++submitted;
  }
  void note_waiting_call() {
    if (!has_waiting_call) has_waiting_call = true;
    note_submission();
  }
};

}  // namespace elastic::registry
