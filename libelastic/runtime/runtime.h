#pragma once

#include "launch/dispatch/dispatcher.h"
#include "launch/explicit/requests.h"
#include "launch/gate/context_drain.h"
#include "launch/gate/gate.h"
#include "launch/graphs/graphs.h"
#include "launch/load/preparer.h"
#include "launch/mechanisms/copies.h"
#include "limits/memory_keeper.h"
#include "limits/time_keeper.h"
#include "measure/plan_store.h"
#include "registry/registry.h"
#include "runtime/recorder.h"
#include "schedule/planner_thread.h"
#include "support/options.h"

namespace elastic::runtime {

/// The library's parts, wired together. There is one, it is made when the program first uses the GPU, and it is never
/// destroyed, because the program's own destructors still call the hooks.
class Runtime {
 public:
  /// Makes it if need be. Null if the driver is too old, and in a forked child, which has none of our threads.
  static Runtime* get();
  /// Null also if it has not been made.
  static Runtime* existing() { return instance_.load(std::memory_order_acquire); }
  /// Whether this is a child that was forked from a process which had one.
  static bool is_forked();

  /// For good. Launches still work afterwards.
  static void stop_threads();
  /// On the main thread, arranges for our threads to stop when main returns, before anything that they use is
  /// destroyed.
  static void stop_when_main_returns();

  /// For the library's destructor.
  static void write_last_report();

  /// Before the program resets a primary context or may release it for the last time, with Registry::lifetimes() held.
  /// The driver does neither while the context has partitions.
  void close_partitions(CUdevice device);

  launch::Gate& gate() { return gate_; }
  registry::Registry& registry() { return registry_; }
  launch::Dispatcher& dispatcher() { return dispatcher_; }
  launch::Latency& latency() { return latency_; }
  const Options& options() const { return options_; }
  launch::Graphs& graphs() { return graphs_; }
  Recorder& recorder() { return recorder_; }
  launch::Copies& copies() { return copies_; }
  launch::Requests& requests() { return requests_; }
  /// These are null if there is nothing to keep to.
  limits::MemoryKeeper* memory() { return memory_.get(); }
  limits::TimeKeeper* time() { return time_.get(); }
  /// It does not even follow the program's code.
  bool is_off() const { return options_.policy == Policy::off && !options_.loading.is_linked; }

 private:
  Runtime(Options options, int driver_version, const driver::MemoryApi& memory_api);
  /// `patience` holds only for a thread that a signal has interrupted in our code.
  static void at_the_end(void (*work)(), std::chrono::seconds patience);
  void stop_each();

  static inline constinit std::atomic<Runtime*> instance_{nullptr};

  const Options options_;
  launch::Gate gate_;
  registry::Registry registry_;
  launch::ContextDrain drain_;
  launch::Preparer preparer_;
  measure::PlanStore plans_;
  schedule::PlannerThread planner_;
  const std::unique_ptr<limits::TimeKeeper> time_;
  Recorder recorder_;
  launch::Latency latency_;
  launch::Dispatcher dispatcher_;
  launch::Graphs graphs_;
  launch::Copies copies_;
  launch::Requests requests_;
  const std::unique_ptr<limits::MemoryKeeper> memory_;
  std::atomic<bool> is_stuck_{false};  ///< Its threads could not be stopped.
};

}  // namespace elastic::runtime
