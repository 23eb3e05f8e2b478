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

/// Until the planner follows the stream, nobody knows how far ahead it is.
bool is_ahead(registry::Stream& stream) {
  const registry::Context& context = *stream.context;
  // What waits may wait for this very thread.
  if (!context.wants_short_queues || !context.alive || context.waiting_work->may_wait()) return false;
  if (stream.priority < 0 || !stream.is_scheduled()) return false;
  const std::lock_guard lock(stream.order);
  const measure::Probe* probe = stream.probe.load();
  return probe == nullptr || probe->is_full();
}

}  // namespace

void QueueLimit::wait() noexcept {
  for (Clock::time_point now = Clock::now(); credit_.may_hold(now) && is_ahead(*stream_);) {
    if (!credit_.budget.at(now.time_since_epoch()).allows()) {
      log::info("launches have been held for as long as they may, and can queue far ahead for a minute");
      credit_.resting_until = now + kRest;
    }
    stream_->context->last_limited = now;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    const Clock::time_point before = std::exchange(now, Clock::now());
    credit_.budget.add(before - now);
  }
}

}  // namespace elastic::launch
