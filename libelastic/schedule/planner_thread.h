#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "driver/own_thread.h"
#include "schedule/context_monitor.h"
#include "schedule/profiler.h"

namespace elastic::schedule {

/// The planner's thread. It sleeps while every stream is alone, and no graph with branches is replayed.
class PlannerThread {
 public:
  PlannerThread(const Options& options, int driver_version, registry::Registry& registry, launch::ContextDrain& drain,
                launch::Preparer& preparer, measure::PlanStore& plans);

  /// From a launch that found company in this context.
  void watch(const std::shared_ptr<registry::Context>& context);
  /// From a replay of a graph that is not followed.
  void watch(const std::shared_ptr<launch::BranchShares>& graph);
  void stop();

 private:
  struct Entry {
    std::unique_ptr<ContextMonitor> monitor;
    bool awake = true;
  };

  driver::OwnThread::Duration step();
  ContextMonitor& wake(const std::shared_ptr<registry::Context>& context);
  driver::OwnThread::Duration take_turns();

  registry::Registry& registry_;
  Profiler profiler_;
  RecordingFile recording_;
  Services services_;
  std::vector<Entry> entries_;

  std::mutex mutex_;
  std::vector<std::shared_ptr<registry::Context>> to_watch_;
  std::vector<std::weak_ptr<launch::BranchShares>> graphs_to_watch_;

  driver::OwnThread thread_;
};

}  // namespace elastic::schedule
