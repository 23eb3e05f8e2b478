#pragma once

#include <atomic>
#include <memory>

#include "registry/kernel.h"
#include "registry/stream.h"

namespace elastic::launch {

/// A launch that is queued can no longer be changed, and many programs queue all of theirs at once. So while a plan is
/// sought, a thread that is far ahead of the GPU waits at the end of its call, as it would at the driver's own limit.
/// It must outlive the call's passage, so that the gate can close meanwhile.
class QueueLimit {
 public:
  /// Once `is_lifted`, no thread waits.
  explicit QueueLimit(const std::atomic<bool>& is_lifted) : is_lifted_(is_lifted) {}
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

  const std::atomic<bool>& is_lifted_;
  std::shared_ptr<registry::Stream> stream_;
  bool is_for_processes_ = false;
};

}  // namespace elastic::launch
