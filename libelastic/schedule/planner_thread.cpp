#include "schedule/planner_thread.h"

#include <algorithm>
#include <utility>

namespace elastic::schedule {

PlannerThread::PlannerThread(const Options& options, int driver_version, registry::Registry& registry,
                             launch::ContextDrain& quiet, launch::Preparer& preparer, measure::PlanStore& plans)
    : registry_(registry),
      profiler_(driver_version, quiet),
      services_{options, registry, preparer, profiler_, plans},
      thread_("elastic-plan", [this] { return step(); }) {}

void PlannerThread::watch(const std::shared_ptr<registry::Context>& context) {
  {
    const std::lock_guard lock(mutex_);
    to_watch_.push_back(context);
  }
  if (!thread_.wake()) context->wants_short_queues = false;
}

void PlannerThread::stop() {
  if (thread_.stop()) profiler_.shut_down();
}

void PlannerThread::wake_watches() {
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<registry::Context>& context : std::exchange(to_watch_, {})) {
    const auto found =
        std::ranges::find(entries_, context.get(), [](const Entry& entry) { return &entry.watch->context(); });
    if (found != entries_.end()) {
      found->awake = true;
    } else {
      entries_.push_back({std::make_unique<ContextMonitor>(context, services_)});
    }
  }
}

driver::OwnThread::Duration PlannerThread::step() {
  wake_watches();
  profiler_.open_if_wanted();
  const std::lock_guard lifetimes(registry_.lifetimes());
  std::erase_if(entries_, [](const Entry& entry) { return !entry.watch->context().alive; });
  driver::OwnThread::Duration sleep = driver::OwnThread::kUntilWoken;
  for (Entry& entry : entries_) {
    if (!entry.awake) continue;
    const std::optional<registry::Clock::duration> next = entry.watch->take_turn();
    entry.awake = next.has_value();
    sleep = std::min(sleep, next.value_or(sleep));
  }
  return sleep;
}

}  // namespace elastic::schedule
