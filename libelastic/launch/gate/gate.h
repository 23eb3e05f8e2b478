#pragma once

#include <atomic>
#include <cstdint>

#include "launch/gate/stream_locks.h"

namespace elastic::launch {

/// Every call that queues work passes here. Loading a module waits for an idle GPU and blocks all launches meanwhile,
/// a deadlock if a running kernel needs a later one; so we close the gate and load only if the GPU then drains.
class Gate {
 public:
  /// Lasts as long as the call.
  class Passage {
   public:
    explicit Passage(Gate& gate) : gate_(gate) {
      if ((gate.state_.fetch_add(1, std::memory_order_acquire) & kClosed) != 0) gate.wait_until_open();
    }
    Passage(const Passage&) = delete;
    Passage& operator=(const Passage&) = delete;
    ~Passage() { gate_.state_.fetch_sub(1, std::memory_order_release); }

   private:
    Gate& gate_;
  };

  /// Holds new calls back. One thread closes the gate at a time.
  class Closure {
   public:
    explicit Closure(Gate& gate) : gate_(gate) { gate.state_.fetch_or(kClosed); }
    Closure(const Closure&) = delete;
    Closure& operator=(const Closure&) = delete;
    ~Closure() { gate_.state_.fetch_and(~kClosed); }

    /// Whether the calls that were passing have returned.
    bool is_clear() const { return gate_.state_.load() == kClosed; }

   private:
    Gate& gate_;
  };

  /// A call takes its stream's once it has passed.
  StreamLocks& stream_locks() { return stream_locks_; }

 private:
  static constexpr std::uint32_t kClosed = 1U << 31;

  void wait_until_open();

  std::atomic<std::uint32_t> state_{0};  ///< kClosed, plus the calls that are passing.
  alignas(64) StreamLocks stream_locks_;
};

}  // namespace elastic::launch
