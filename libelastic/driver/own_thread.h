#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>

namespace elastic::driver {

namespace detail {
extern constinit thread_local bool inside __attribute__((tls_model("initial-exec")));
}

/// Whether this thread is running our code. Calls that it causes, from CUPTI or another shim, are not the program's.
inline bool is_inside() { return detail::inside; }

class Inside {
 public:
  Inside() : before_(detail::inside) { detail::inside = true; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() { detail::inside = before_; }

 private:
  bool before_;
};

/// A thread that starts when first woken, takes none of the program's signals, and whose driver calls break no capture.
/// It is never destroyed while it runs.
class OwnThread {
 public:
  using Duration = std::chrono::steady_clock::duration;
  static constexpr Duration kUntilWoken = Duration::max();

  /// `step` returns how long to sleep before the next. An exception from it ends the thread, with a warning.
  OwnThread(const char* name, std::function<Duration()> step) : name_(name), step_(std::move(step)) {}

  /// False if there is no thread, and will be none. Once there is one, neither this nor the thread takes a lock.
  bool wake();

  /// Waits for a bounded time, and returns whether the step in progress has ended. No other follows.
  bool stop();

 private:
  void run();
  void end_sleep();

  const char* name_;
  std::function<Duration()> step_;
  std::mutex mutex_;  ///< Held while it starts and ends.
  std::condition_variable ended_;
  std::atomic<bool> running_{false};
  std::atomic<bool> stopping_{false};
  std::atomic<std::uint32_t> woken_{0};  ///< A futex.
};

}  // namespace elastic::driver
