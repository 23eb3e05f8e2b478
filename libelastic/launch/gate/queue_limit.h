#pragma once

#include <atomic>
#include <memory>

#include "plan/budget.h"
#include "registry/kernel.h"
#include "registry/stream.h"

namespace elastic::launch {

/// A launch that is queued can no longer be changed, and many programs queue all of theirs at once. So while a plan is
/// sought, a thread that is far ahead of the GPU waits at the end of its call, as it would at the driver's own limit.
/// It must outlive the call's passage, so that the gate can close meanwhile.
class QueueLimit {
 public:
  /// The time for which a process's threads may be held, which is what it can lose if they have other work.
  struct Credit {
    struct Account {
      explicit Account(plan::Duration most) : budget(most, most, 0.01) {}

      plan::Budget budget;
      std::atomic<registry::Clock::time_point> resting_until{};
    };

    /// A starved stream needs about this long to work off a full queue.
    Account for_processes{std::chrono::seconds(2)};
    /// Two streams with compiled kernels have a plan after about 120 ms.
    Account among_equals{std::chrono::milliseconds(200)};
    std::atomic<bool> has_ended{false};
  };

  explicit QueueLimit(Credit& credit) : credit_(credit) {}
  QueueLimit(const QueueLimit&) = delete;
  QueueLimit& operator=(const QueueLimit&) = delete;
  ~QueueLimit() {
    if (stream_) wait();
  }

  /// Once the stream has launched.
  void attach(registry::Stream& stream, const registry::Shape& shape) {
    if (stream.context->watched.load(std::memory_order_relaxed)) consider(stream, shape);
  }

 private:
  void consider(registry::Stream& stream, const registry::Shape& shape);
  bool is_ahead() const;
  void wait() noexcept;

  Credit& credit_;
  std::shared_ptr<registry::Stream> stream_;
  bool is_for_processes_ = false;
};

}  // namespace elastic::launch
