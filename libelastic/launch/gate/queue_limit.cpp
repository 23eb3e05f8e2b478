#include "launch/gate/queue_limit.h"

#include <thread>
#include <utility>

#include "measure/probe.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

using registry::Clock;

/// Once the credit is spent, until there is enough again to be of use.
constexpr std::chrono::minutes kRest{1};

/// A host that has got this far before the planner has looked is likely to queue all that it has.
constexpr std::uint32_t kUnfollowedLaunches = 8;
constexpr std::chrono::milliseconds kLongestWaitForPlanner{5};

}  // namespace

void QueueLimit::consider(registry::Stream& stream, const registry::Shape& shape) {
  const registry::Context& context = *stream.context;
  const bool is_commanded = stream.is_commanded.load(std::memory_order_acquire);
  const bool is_wanted = context.wants_short_queues.load(std::memory_order_relaxed);
  is_for_processes_ = is_wanted && context.longest_hold.load(std::memory_order_relaxed) == Clock::duration();
  // Narrow launches keep nobody waiting.
  if (!is_for_processes_ && !shape.is_wide_for(context.gpu)) return;
  if (is_for_processes_ || (is_commanded ? is_wanted : ++stream.unfollowed_launches == kUnfollowedLaunches))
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
  if (is_for_processes_) return context.wants_short_queues && (probe == nullptr || probe->is_full());
  if (probe == nullptr || !stream_->is_commanded) return true;
  // This may be the thread that the rival is waiting for.
  const measure::Probe* rival = probe->rival.load();
  return context.wants_short_queues && probe->is_held_among_equals && probe->is_full() && rival != nullptr &&
         rival->has_pending_marks();
}

void QueueLimit::wait() noexcept {
  Clock::time_point now = Clock::now();
  const Clock::duration longest =
      !stream_->is_commanded ? kLongestWaitForPlanner : stream_->context->longest_hold.load();
  const Clock::time_point deadline = is_for_processes_ ? Clock::time_point::max() : now + longest;
  while (now < deadline && credit_.may_hold(now) && is_ahead()) {
    if (!credit_.budget.at(now.time_since_epoch()).allows()) {
      log::info("launches have been held for as long as they may, and can queue far ahead for a minute");
      credit_.resting_until = now + kRest;
    }
    if (is_for_processes_) stream_->context->last_limited = now;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    const Clock::time_point before = std::exchange(now, Clock::now());
    credit_.budget.add(before - now);
  }
}

}  // namespace elastic::launch
