#pragma once

#include <atomic>
#include <cstdint>

namespace elastic::registry {

/// What in the process may wait for work that comes later. A stream of ours could be stuck behind that, since streams
/// share hardware queues, and it could take all of a partition's SMs. Events cross contexts, so there is one for all.
struct WaitingWork {
  /// Of the kernels that have been launched: those not yet looked at, and those that may wait for another launch.
  std::atomic<std::uint32_t> unvetted_kernels{0};
  std::atomic<std::uint32_t> waiting_kernels{0};
  std::atomic<bool> has_waiting_call{false};

  bool nothing_waits() const { return unvetted_kernels == 0 && !may_wait(); }
  /// Whether it is known that something can. That never changes back.
  bool may_wait() const { return waiting_kernels != 0 || has_waiting_call; }
  bool is_only_one_kernel() const { return unvetted_kernels + waiting_kernels == 1 && !has_waiting_call; }

  void note_waiting_call() {
    if (!has_waiting_call) has_waiting_call = true;
  }
};

}  // namespace elastic::registry
