#pragma once

#include <atomic>
#include <cstdint>

#include "launch/gate/stream_locks.h"
#include "registry/clock.h"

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
    /// With a `longest_hold`, a call that has waited so long still passes, until the gate is locked.
    explicit Closure(Gate& gate, registry::Clock::duration longest_hold = {}) : gate_(gate) {
      gate.longest_hold_ = longest_hold;
      gate.state_.fetch_or(longest_hold == registry::Clock::duration() ? kClosed | kLocked : kClosed);
    }
    Closure(const Closure&) = delete;
    Closure& operator=(const Closure&) = delete;
    ~Closure() { gate_.state_.fetch_and(~(kClosed | kLocked)); }

    /// Whether the calls that were passing have returned.
    bool is_clear() const { return (gate_.state_.load() & ~kLocked) == kClosed; }
    /// How many calls have passed a closed gate.
    std::uint64_t overtakings() const { return gate_.overtakings_; }
    /// Fails if a call is passing, or any has since there were so many.
    bool lock(std::uint64_t overtakings_before) const;

   private:
    Gate& gate_;
  };

  /// Whether every call that had passed has returned.
  bool is_clear() const { return state_.load() == 0; }

  /// A call takes its stream's once it has passed.
  StreamLocks& stream_locks() { return stream_locks_; }

 private:
  static constexpr std::uint32_t kClosed = 1U << 31;
  static constexpr std::uint32_t kLocked = 1U << 30;

  void wait_until_open();

  std::atomic<std::uint32_t> state_{0};  ///< kClosed and kLocked, plus the calls that are passing.
  std::atomic<registry::Clock::duration> longest_hold_{};
  std::atomic<std::uint64_t> overtakings_{0};
  alignas(64) StreamLocks stream_locks_;
};

}  // namespace elastic::launch
