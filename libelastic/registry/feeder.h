#pragma once

#include <atomic>
#include <cstdint>

namespace elastic::registry {

/// Whether all of a stream's launches come from one thread. Threads that race here are told apart by a later launch.
class Feeder {
 public:
  void note_launch() {
    static constinit std::atomic<std::uint32_t> threads{kSeveral};
    [[gnu::tls_model("initial-exec")]] static constinit thread_local std::uint32_t own = kNone;
    if (own == kNone) own = ++threads;
    if (const std::uint32_t before = thread_.load(std::memory_order_relaxed); before != own && before != kSeveral)
      thread_.store(before == kNone ? own : kSeveral, std::memory_order_relaxed);
  }
  void forget() { thread_ = kNone; }

  /// A number that stands for it; 0 if there are none or several.
  std::uint32_t only_thread() const {
    const std::uint32_t thread = thread_.load(std::memory_order_relaxed);
    return thread == kSeveral ? kNone : thread;
  }

 private:
  static constexpr std::uint32_t kNone = 0;
  static constexpr std::uint32_t kSeveral = 1;

  std::atomic<std::uint32_t> thread_{kNone};
};

}  // namespace elastic::registry
