#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "driver/own_thread.h"
#include "schedule/context_monitor.h"
#include "schedule/profiler.h"

namespace elastic::schedule {

/// The planner's thread. It sleeps while every stream is alone.
class PlannerThread {
 public:
  PlannerThread(const Options& options, int driver_version, registry::Registry& registry, launch::ContextDrain& quiet,
                launch::Preparer& preparer, measure::PlanStore& plans);

  /// From a launch that found company in this context.
  void watch(const std::shared_ptr<registry::Context>& context);
  void stop();

 private:
  struct Entry {
    std::unique_ptr<ContextMonitor> watch;
    bool awake = true;
  };

  driver::OwnThread::Duration step();
  void wake_watches();

  registry::Registry& registry_;
  Profiler profiler_;
  Services services_;
  std::vector<Entry> entries_;

  std::mutex mutex_;
  std::vector<std::shared_ptr<registry::Context>> to_watch_;

  driver::OwnThread thread_;
};

}  // namespace elastic::schedule
