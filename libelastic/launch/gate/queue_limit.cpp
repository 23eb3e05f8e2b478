#include "launch/gate/queue_limit.h"

#include <thread>
#include <utility>

#include "launch/gate/delay.h"
#include "measure/probe.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

using registry::Clock;
using registry::Holding;

/// A starved stream needs about this long to work off a full queue. A plan may hold threads for good, so they share it.
constinit Delay delay_for_processes{std::chrono::seconds(2)};
/// Two streams with compiled kernels have a plan after about 120 ms.
constinit thread_local Delay delay_among_equals{std::chrono::milliseconds(200)};

/// A host that has got this far before the planner has looked is likely to queue all that it has.
constexpr std::uint32_t kUnfollowedLaunches = 8;
constexpr std::chrono::milliseconds kLongestWaitForPlanner{5};

/// Streams that begin together do, but not those of a program that keeps making new ones.
bool may_wait_for_planner(registry::Context& context) {
  const Clock::time_point now = Clock::now();
  if (now - context.waited_for_planner_at.load() >= registry::kAloneAfter) context.waited_for_planner_at = now;
  return now - context.waited_for_planner_at.load() < kLongestWaitForPlanner;
}

}  // namespace

void QueueLimit::consider(registry::Stream& stream, const registry::Shape& shape) {
  // The planner sets the stream's flag last.
  const bool is_commanded = stream.is_commanded.load(std::memory_order_acquire);
  const Holding holding = stream.context->holding.load(std::memory_order_relaxed);
  is_for_processes_ = holding == Holding::for_processes;
  // Narrow launches keep nobody waiting.
  if (!is_for_processes_ && !shape.is_wide_for(stream.context->gpu)) return;
  const bool is_new = !is_for_processes_ && !is_commanded;
  if (is_new ? ++stream.unfollowed_launches == kUnfollowedLaunches && may_wait_for_planner(*stream.context)
             : holding != Holding::none)
    stream_ = stream.shared_from_this();
}

/// Until the planner follows the stream, nobody knows how far ahead it is.
bool QueueLimit::is_ahead() const {
  const registry::Context& context = *stream_->context;
  // What waits may wait for this very thread.
  if (!context.alive || context.waiting_work->may_wait() || stream_->priority < 0 || !stream_->is_scheduled())
    return false;
  const std::lock_guard lock(stream_->order);
  const measure::Probe* probe = stream_->probe.load();
  if (is_for_processes_) return context.holding == Holding::for_processes && (probe == nullptr || probe->is_full());
  if (probe == nullptr || !stream_->is_commanded) return true;
  // This may be the thread that the rival is waiting for.
  const measure::Probe* rival = probe->rival.load();
  return context.holding == Holding::among_equals && probe->is_held && probe->is_full() && rival != nullptr &&
         rival->has_pending_marks();
}

void QueueLimit::wait() noexcept {
  Delay& delay = is_for_processes_ ? delay_for_processes : delay_among_equals;
  Clock::time_point now = Clock::now();
  if (!delay.may_grow(now) && !is_for_processes_ && is_ahead()) {
    const std::lock_guard lock(stream_->order);
    if (const measure::Probe* probe = stream_->probe.load(); probe != nullptr && stream_->is_commanded)
      delay.see_queue(probe->depth(), now, stream_->context->longest_hold);
  }
  const Clock::duration longest =
      stream_->is_commanded ? stream_->context->longest_hold.load() : kLongestWaitForPlanner;
  const Clock::time_point deadline = is_for_processes_ ? Clock::time_point::max() : now + longest;
  while (now < deadline && !is_lifted_ && delay.may_grow(now) && is_ahead()) {
    if (is_for_processes_) stream_->context->last_limited = now;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    const Clock::time_point before = std::exchange(now, Clock::now());
    delay.add(before, now);
    if (!delay.may_grow(now)) log::debug("a thread has been held for as long as it may, and can queue far ahead");
  }
}

}  // namespace elastic::launch
