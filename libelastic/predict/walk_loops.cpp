#include <algorithm>
#include <cmath>

#include "predict/walk.h"

namespace elastic::predict {
namespace {

/// Enough for a 32-bit counter that doubles or halves.
constexpr int kMostFollowedTrips = 34;
/// A CPU's compiler unrolls less, so it counts and tests more often.
constexpr double kTripOperations = 4;

std::vector<Index> registers_written(const Routine& routine, Index start, Index end, Budget& budget) {
  std::vector<Index> written;
  // Steps that no thread reaches cost something too.
  budget.spend(end - start);
  for (Index position = start; position < end; ++position) {
    for (const ptx::Step& step : routine.flow.steps(routine.nest.block_at(position))) {
      budget.spend(routine.cost_of(step) / 8);
      // Only these can carry a value from one trip to the next.
      for (const Index reg : routine.body.writes(step)) {
        if (routine.flow.only_writer(reg) == nullptr) written.push_back(reg);
      }
    }
  }
  std::ranges::sort(written);
  written.erase(std::unique(written.begin(), written.end()), written.end());
  return written;
}

}  // namespace

void Call::run_loop(Index start, const Visits& entering) {
  Loop loop{start, routine_.nest.end_of_loop_at(start)};
  loops_.push_back(&loop);
  ++walk_.running_loops;
  const std::vector<Index> written = registers_written(routine_, start, loop.end, walk_.budget);
  const ptx::Step* name = routine_.flow.steps(routine_.nest.block_at(start)).data();

  std::array<Registers::Snapshot, LoopExits::kTripsToWatch> seen;
  Visits going_on = entering;
  for (int trips = 1; !going_on.is_empty(); ++trips) {
    if (walk_.is_spent()) {
      Visits all_trips = going_on;
      all_trips.scale(kAssumedTrips);
      run_many_trips(loop, all_trips, kAssumedTrips);
      walk_.assumed_loops.insert(name);
      break;
    }
    going_on = run_trip(loop, going_on);
    std::shift_left(seen.begin(), seen.end(), 1);
    seen.back() = registers_.snapshot(written);
    if (trips < LoopExits::kTripsToWatch || going_on.is_empty() || walk_.is_spent()) continue;
    walk_.budget.spend(loop.exits.size() * cost::kEvaluation);
    if (const std::optional<Forecast> forecast = loop.exits.forecast(going_on, trips < kMostFollowedTrips)) {
      if (forecast->is_assumed) walk_.assumed_loops.insert(name);
      going_on = run_remaining_trips(loop, *forecast, written, seen, going_on);
      break;
    }
  }

  if (loop.exits.diverges()) walk_.counts.mispredictions += entering.by_threads();
  loops_.pop_back();
  --walk_.running_loops;
  // To what follows, the loop is one block.
  std::fill(last_warps_.begin() + start, last_warps_.begin() + loop.end, entering.warps);
  send(loop.end - 1, loop.exits.target() == kNone ? loop.end : loop.exits.target(), going_on);
}

Visits Call::run_trip(Loop& loop, const Visits& visits) {
  run_block(loop.start, visits);
  run_range(loop.start + 1, loop.end);
  if (!loop.has_barrier) walk_.counts.serial_operations += kTripOperations * visits.by_threads();
  Visits going_on = take(loop.start);
  going_on.limit_warps(visits.warps);
  return going_on;
}

void Call::run_many_trips(Loop& loop, const Visits& visits, double most_trips) {
  const Depth before = walk_.issued;
  loop.is_closed = true;
  run_trip(loop, visits);
  loop.is_closed = false;
  for (double Depth::*depth : {&Depth::operations, &Depth::loads}) {
    walk_.issued.*depth = std::min(before.*depth + most_trips * (walk_.issued.*depth - before.*depth), kMostCount);
  }
}

void Call::run_middle_trips(Loop& loop, std::span<const Index> written, const Visits& visits, double most_trips,
                            double mean_trips) {
  std::vector<Chain> before;
  before.reserve(written.size());
  for (const Index reg : written) before.push_back(registers_.depth_of(reg).chain);
  run_many_trips(loop, visits, most_trips);
  for (std::size_t place = 0; place < written.size(); ++place) {
    Chain chain = registers_.depth_of(written[place]).chain;
    for (double Chain::*length : {&Chain::cycles, &Chain::gathers}) {
      const double start = before[place].*length;
      chain.*length = std::min(start + mean_trips * (chain.*length - start), kMostCount);
    }
    walk_.after_loops.raise_to(chain);
  }
}

// The middle trip stands for all but the last, which gives a triangular nest its true count. The last is followed as it
// is, so that counters and addresses reach their ends.
Visits Call::run_remaining_trips(Loop& loop, const Forecast& forecast, std::span<const Index> written,
                                 std::span<const Registers::Snapshot, 3> seen, const Visits& going_on) {
  Visits in_the_middle;
  ByThread<double> to_middle{};
  ByThread<double> to_last{};
  for (std::size_t thread = 0; thread < kSampledThreads; ++thread) {
    const std::size_t warp = thread / kLanes;
    const double trips = to_last[thread] = forecast.trips[thread] - 1;
    to_middle[thread] = std::max(0.0, std::floor((trips - 1) / 2));
    in_the_middle.threads[thread] = std::min(going_on.threads[thread] * trips * forecast.thread_part, kMostCount);
    in_the_middle.warps[warp] =
        std::max(in_the_middle.warps[warp], std::min(going_on.warps[warp] * trips * forecast.warp_part, kMostCount));
  }
  if (!in_the_middle.is_empty()) {
    registers_.advance(written, seen, to_middle, going_on);
    run_middle_trips(loop, written, in_the_middle, std::ranges::max(to_last) * forecast.warp_part,
                     in_the_middle.by_threads() / going_on.by_threads());
    registers_.advance(written, seen, to_last, going_on);
  }
  return run_trip(loop, going_on);
}

}  // namespace elastic::predict
