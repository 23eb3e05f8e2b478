#include "launch/gate/queue_limit.h"

#include <thread>
#include <utility>

#include "measure/probe.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

using registry::Clock;
using registry::Holding;

/// Once the credit is spent, until there is enough again to be of use.
constexpr std::chrono::minutes kRest{1};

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
  Credit::Account& account = is_for_processes_ ? credit_.for_processes : credit_.among_equals;
  Clock::time_point now = Clock::now();
  const Clock::duration longest =
      stream_->is_commanded ? stream_->context->longest_hold.load() : kLongestWaitForPlanner;
  const Clock::time_point deadline = is_for_processes_ ? Clock::time_point::max() : now + longest;
  while (now < deadline && !credit_.has_ended && now >= account.resting_until.load() && is_ahead()) {
    if (!account.budget.at(now.time_since_epoch()).allows()) {
      log::info("launches have been held for as long as they may, and can queue far ahead for a minute");
      account.resting_until = now + kRest;
    }
    if (is_for_processes_) stream_->context->last_limited = now;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    const Clock::time_point before = std::exchange(now, Clock::now());
    account.budget.add(before - now);
  }
}

}  // namespace elastic::launch
