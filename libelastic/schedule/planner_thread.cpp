#include "schedule/planner_thread.h"

#include <algorithm>
#include <utility>

namespace elastic::schedule {

PlannerThread::PlannerThread(const Options& options, int driver_version, registry::Registry& registry,
                             launch::ContextDrain& drain, launch::Preparer& preparer, measure::PlanStore& plans)
    : registry_(registry),
      profiler_(driver_version, drain),
      recording_(options.record),
      services_{options, registry, drain.gate(), preparer, profiler_, plans, recording_},
      thread_("elastic-plan", [this] { return step(); }) {}

void PlannerThread::watch(const std::shared_ptr<registry::Context>& context) {
  {
    const std::lock_guard lock(mutex_);
    to_watch_.push_back(context);
  }
  if (!thread_.wake()) context->holding = registry::Holding::none;
}

void PlannerThread::watch(const std::shared_ptr<launch::BranchShares>& graph) {
  {
    const std::lock_guard lock(mutex_);
    graphs_to_watch_.push_back(graph);
  }
  thread_.wake();
}

void PlannerThread::stop() {
  if (thread_.stop()) profiler_.shut_down();
}

ContextMonitor& PlannerThread::wake(const std::shared_ptr<registry::Context>& context) {
  const auto found =
      std::ranges::find(entries_, context.get(), [](const Entry& entry) { return &entry.monitor->context(); });
  Entry& entry = found != entries_.end()
                     ? *found
                     : entries_.emplace_back(Entry{std::make_unique<ContextMonitor>(context, services_)});
  entry.awake = true;
  return *entry.monitor;
}

driver::OwnThread::Duration PlannerThread::step() {
  profiler_.open_if_wanted();
  const driver::OwnThread::Duration sleep = take_turns();
  recording_.write();
  return sleep;
}

driver::OwnThread::Duration PlannerThread::take_turns() {
  std::unique_lock lock(mutex_);
  const auto contexts = std::exchange(to_watch_, {});
  const auto graphs = std::exchange(graphs_to_watch_, {});
  lock.unlock();
  const std::lock_guard lifetimes(registry_.lifetimes());
  for (const std::shared_ptr<registry::Context>& context : contexts) wake(context);
  for (const std::weak_ptr<launch::BranchShares>& each : graphs) {
    if (const std::shared_ptr<launch::BranchShares> graph = each.lock()) wake(graph->context()).watch(graph);
  }
  std::erase_if(entries_, [](const Entry& entry) { return !entry.monitor->context().alive; });
  driver::OwnThread::Duration sleep = driver::OwnThread::kUntilWoken;
  for (Entry& entry : entries_) {
    const std::optional<plan::Duration> next = entry.awake ? entry.monitor->take_turn() : std::nullopt;
    entry.awake = next.has_value();
    if (next) sleep = std::min(sleep, std::chrono::round<driver::OwnThread::Duration>(*next));
  }
  return sleep;
}

}  // namespace elastic::schedule
