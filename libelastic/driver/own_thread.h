#pragma once

#include <chrono>
#include <condition_variable>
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

  /// False if there is no thread, and will be none.
  bool wake();

  /// Waits for a bounded time, and returns whether the step in progress has ended. No other follows.
  bool stop();

 private:
  void run();

  const char* name_;
  std::function<Duration()> step_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool running_ = false;
  bool woken_ = false;
  bool stopping_ = false;
};

}  // namespace elastic::driver
