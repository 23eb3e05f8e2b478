#pragma once

#include <cuda.h>

#include <functional>
#include <memory>

#include "launch/dispatch/lap_timer.h"
#include "launch/dispatch/size.h"
#include "launch/dispatch/stream_shares.h"
#include "launch/gate/call.h"
#include "launch/gate/gate.h"
#include "launch/gate/other_processes.h"
#include "launch/gate/queue_limit.h"
#include "launch/latency/latency.h"
#include "launch/load/preparer.h"
#include "launch/mechanisms/order.h"
#include "launch/mechanisms/partition.h"
#include "registry/registry.h"
#include "support/options.h"

namespace elastic::launch {

/// The program's own call, ready to be made. It borrows the callable.
class Native {
 public:
  template <class Callable>
  explicit Native(const Callable& callable)
      : callable_(&callable), call_([](const void* erased) { return (*static_cast<const Callable*>(erased))(); }) {}

  CUresult operator()() const { return call_(callable_); }

 private:
  const void* callable_;
  CUresult (*call_)(const void*);
};

/// Counts launches that the driver took. A kernel's first also gives the report its occupancy.
void count_launches(registry::Kernel& kernel, const registry::Shape& shape, const Outcome& outcome,
                    std::uint32_t count = 1) noexcept;

/// The launch path, on the program's thread. Past a kernel's and a stream's first launch it allocates nothing and takes
/// no lock but the stream's.
class Dispatcher {
 public:
  using OnCompany = std::function<void(const std::shared_ptr<registry::Context>&)>;

  /// `on_company` is told when a stream of an unwatched context stops being alone.
  Dispatcher(const Options& options, registry::Registry& registry, Gate& gate, Preparer& preparer, Latency& latency,
             OnCompany on_company, OnStopwatch on_stopwatch);

  /// Throws only before anything has been queued.
  CUresult launch(const Call& call, Native native);

  /// The rest of it, past the gate, for a stream that is valid and not capturing.
  CUresult launch(const Call& call, registry::Stream& stream, registry::Kernel& kernel, StreamLocks::Hold& hold,
                  Native native);
  /// As a loop or in slices, at the size that the program chose. Needs the stream's order held.
  Outcome launch_sized(Order& order, registry::Stream& stream, StreamLocks::Hold& hold);

  bool rewrites_all_of(const registry::Stream& stream) const {
    return options_.policy == Policy::fixed && stream.is_scheduled();
  }
  QueueLimit queue_limit() const { return QueueLimit(has_lifted_queue_limit_); }
  /// For good, since the planner is about to stop.
  void lift_queue_limit() { has_lifted_queue_limit_ = true; }
  StreamShares& shares() { return shares_; }
  Latency& latency() { return latency_; }
  /// Null unless the stream is timed: for the report, or to space its checkpoints.
  const OnStopwatch* on_stopwatch(const registry::Stream& stream) const {
    return times_all_ || stream.latency.has_checkpoints.load(std::memory_order_relaxed) ? &on_stopwatch_ : nullptr;
  }
  LapTimer timer_for(const Call& call, registry::Stream& stream, registry::Kernel& kernel) const {
    return {on_stopwatch(stream), stream, call.stream, {kernel.sampling, kernel.tally, call.shape.grid.size()}};
  }
  /// The journal is told of a size that the program chose, and that it has ended.
  void note_size(registry::Stream& stream, const plan::Assignment& assignment);

  /// For each launch of a kernel or a graph.
  void note_activity(registry::Stream& stream, const registry::Shape& shape);
  /// Precedes each. One that may wait comes after all the work that we hold back, which it could keep from ever
  /// running.
  void clear_the_way(registry::Context& context, CUstream stream) {
    if (!context.has_sought_board) seek_board(options_, context);
    if ((context.has_held_back || context.has_board) && !context.waiting_work->nothing_waits())
      wait_for_held_back(context, stream);
  }
  /// What the stream's next launch may take. Needs its order held.
  plan::Assignment assignment_of(const registry::Stream& stream, const measure::Probe* probe) const;
  /// For `fixed` in partition mode. Returns whether there is anything to wait for.
  bool request_fixed_partition(const std::shared_ptr<registry::Context>& context);

 private:
  void wait_for_held_back(registry::Context& context, CUstream stream);
  void prepare_now(const Call& call);
  /// These make the launch, and give its status with its mode.
  Outcome launch_in_order(const Call& call, registry::Stream& stream, registry::Kernel& kernel, StreamLocks::Hold& hold,
                          Native native, const Checkpoints& checkpoints = {});
  Outcome launch_within_share(const Call& call, registry::Stream& stream, registry::Kernel& kernel,
                              StreamLocks::Hold& hold, Native native);
  Reason reason_unwatched(const registry::Stream& stream) const;

  const Options& options_;
  registry::Registry& registry_;
  Gate& gate_;
  Preparer& preparer_;
  Latency& latency_;
  OnCompany on_company_;
  OnStopwatch on_stopwatch_;
  const bool times_all_;
  const bool has_range_rules_;
  const bool skips_repeats_;  ///< The settings need no look at each launch.
  StreamShares shares_;
  std::atomic<bool> has_lifted_queue_limit_{false};
  std::atomic<registry::Clock::time_point> waited_in_vain_at_{};
};

}  // namespace elastic::launch
