#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "plan/assignment.h"
#include "registry/clock.h"
#include "registry/context.h"
#include "registry/feeder.h"
#include "registry/goals.h"
#include "registry/latency_state.h"
#include "registry/untimed.h"
#include "report/report.h"
#include "report/timeline.h"

namespace elastic::measure {
class Probe;
}

namespace elastic::registry {

/// A stream's claim on a job in its context's workspace. It lapses when the workspace starts a new round.
struct Lease {
  std::uint32_t round = 0;
  std::uint32_t slot = 0;
};

/// One of the program's streams, known by its id because handles are reused.
struct Stream : std::enable_shared_from_this<Stream> {
  std::uint64_t id = 0;
  std::shared_ptr<Context> context;
  std::atomic<int> priority{0};
  std::atomic<std::uint64_t> attribute_changes{0};  ///< The registry's count when its attributes were read.
  bool is_blocking = true;                          ///< It is ordered with the legacy stream.
  bool is_green = false;  ///< The program has divided the GPU itself, so the stream stays native.

  bool is_always_scheduled = true;  ///< Otherwise the library is only linked, and the stream must ask.
  StreamGoals goals;
  LatencyState latency;

  std::atomic<Clock::time_point> last_launch{};
  std::atomic<std::uint64_t> launches{0};  ///< Threads that share the stream may lose counts.
  std::atomic<std::uint64_t> ranges{0};    ///< The rules in whose range it has launched since the planner last looked.
  Feeder feeder;
  std::atomic<bool> has_new_kernel{false};            ///< Since the planner last looked.
  std::atomic<bool> is_resting{false};                ///< Its kernels leave no notes, though it has a probe.
  std::atomic<bool> is_commanded{false};              ///< It has a probe, which the planner has set up.
  std::atomic<std::uint32_t> unfollowed_launches{0};  ///< Wide ones, in company, before that.

  /// For the journal.
  mutable std::uint64_t journalled_launches = 0;
  std::atomic<plan::Assignment> noted_share{};
  report::Outcome noted_outcome;
  std::atomic<bool> has_own_size{false};  ///< Its last launch had, so the planner's assignment is not what it holds.
  Untimed untimed;
  report::Time last_span_ends{};

  /// The planner's snapshot. The stream has a probe, and so a table, whenever it is elastic.
  std::atomic<plan::Assignment> assignment{};
  std::atomic<measure::Probe*> probe{nullptr};

  /// Held across a launch that is rewritten or noted, so that both happen in the stream's order.
  std::mutex order;
  Lease lease;
  std::vector<CUlaunchAttribute> inherited;  ///< By its launches.
  std::vector<void*> argument_pointers;

  bool is_scheduled() const { return !is_green && (is_always_scheduled || goals.asks_for_planner()); }
  /// Whether nobody wants to change its launches, or to know of each.
  bool is_left_alone() const {
    constexpr auto kRelaxed = std::memory_order_relaxed;
    return !goals.has_share() && !latency.is_involved.load(kRelaxed) &&
           (!context->watched.load(kRelaxed) || (is_resting.load(kRelaxed) && probe.load(kRelaxed) != nullptr));
  }
  void count_launch() { launches.store(launches.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed); }
  /// Just before a launch that is to be timed.
  bool has_room_for_lap(CUstream handle) const {
    return context->waiting_work->nothing_waits() || context->lap_limit.admits(context->handle, id, handle);
  }
  /// Just above its equals', so that any which the program gives later is no lower.
  int raised_priority() const { return std::max(priority - 1, context->gpu.highest_priority); }
  bool is_outranked() const { return priority > context->highest_priority.load(std::memory_order_relaxed); }
};

}  // namespace elastic::registry
