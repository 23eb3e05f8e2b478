#include <algorithm>

#include "predict/walk.h"

namespace elastic::predict {
namespace {

/// Each takes 2 KB.
constexpr std::size_t kMostWaiting = 4096;

/// A CPU's compiler needs no branch to skip a few computations.
bool is_a_selection(const ptx::ControlFlow& flow, Index block) {
  constexpr std::size_t kMostSteps = 4;
  const auto skips = [&](bool value) {
    const Index skipped = flow.successor_when(block, !value);
    const std::span<const Index> next = flow.successors()[skipped];
    return next.size() == 1 && next[0] == flow.successor_when(block, value) &&
           flow.steps(skipped).size() <= kMostSteps &&
           std::ranges::all_of(flow.steps(skipped),
                               [](const ptx::Step& step) { return step.meaning.role == ptx::Role::compute; });
  };
  return skips(true) || skips(false);
}

}  // namespace

Visits visits_where(const Visits& visits, const Estimate& predicate, bool value, bool diverges, double chance) {
  Visits those;
  for (std::size_t warp = 0; warp < kSampledWarps; ++warp) {
    double warp_chance = 0;
    for (std::size_t thread = warp * kLanes; thread < (warp + 1) * kLanes; ++thread) {
      const std::uint64_t truth = truth_of(predicate, thread, !value);
      const double thread_chance = truth == kMaybe ? chance : static_cast<double>(truth);
      those.threads[thread] = visits.threads[thread] * thread_chance;
      if (those.threads[thread] != 0) warp_chance = std::max(warp_chance, diverges ? 1 : thread_chance);
    }
    those.warps[warp] = visits.warps[warp] * warp_chance;
  }
  return those;
}

void Call::run(const Visits& visits) {
  walk_.budget.spend(routine_.nest.size() + routine_.body.registers / 8.0 + cost::kPass);
  last_warps_.assign(routine_.nest.size(), visits.warps);
  waiting_[0] = visits;
  walk_.callers.push_back(&routine_);
  run_range(0, routine_.nest.size());
  walk_.callers.pop_back();
}

Visits Call::take(Index position) {
  const auto waiting = waiting_.extract(position);
  return waiting ? waiting.mapped() : Visits{};
}

void Call::run_range(Index start, Index end) {
  const ptx::LoopNest& nest = routine_.nest;
  for (auto next = waiting_.lower_bound(start); next != waiting_.end() && next->first < end;) {
    const Index position = next->first;
    Visits visits = take(position);
    if (const Index dominator = nest.dominator_of(position); dominator != kNone) {
      visits.limit_warps(last_warps_[dominator]);
    }
    const Index loop_end = nest.end_of_loop_at(position);
    if (loop_end == kNone) {
      run_block(position, visits);
    } else {
      run_loop(position, visits);
    }
    next = waiting_.lower_bound(loop_end == kNone ? position + 1 : loop_end);
  }
}

void Call::run_block(Index position, const Visits& visits) {
  walk_.budget.spend(cost::kCopy);
  last_warps_[position] = visits.warps;
  const Index block = routine_.nest.block_at(position);
  const std::span<const ptx::Step> steps = routine_.flow.steps(block);
  Mix mix;
  for (const ptx::Step& step : steps) {
    mix.add(routine_.opcode_of(step).mix, 1);
    run_step(step, visits);
  }
  walk_.counts.executed.add(mix, visits.by_threads());
  walk_.counts.issued.add(mix, visits.by_warps());
  walk_.issued.raise_to(started_);

  if (routine_.flow.successor_when(block, true) != kNone) return branch(position, steps.back(), visits);
  const std::span<const Index> successors = routine_.flow.successors()[block];
  Visits each = visits;
  if (successors.size() > 1) {
    // A jump through a table.
    each.scale(1.0 / static_cast<double>(successors.size()));
    walk_.counts.branches += visits.by_warps();
    if (compute(steps.back()).differs_in_a_warp()) {
      each.warps = visits.warps;
      walk_.counts.mispredictions += visits.by_threads() - each.by_threads();
      walk_.counts.divergent_branches += visits.by_warps();
    }
  }
  for (const Index successor : successors) send(position, routine_.nest.position_of(successor), each);
}

// No one guess suits all arguments, such as both ends of a range. But a launch is not made to do nothing.
Estimate Call::predicate_of(Index block, const ptx::Step& step, const Visits& visits) const {
  if (walk_.is_spent()) return {};
  const Estimate& predicate = registers_[step.guard];
  if (predicate.certainty != Certainty::assumed || walk_.working_threads > 0 || !loops_.empty()) return predicate;
  const auto works_when = [&](bool value) {
    return routine_.has_work_ahead[routine_.flow.successor_when(block, value)] != 0;
  };
  const bool to_work = works_when(true);
  const bool stops_all = to_work != works_when(false) && visits_where(visits, predicate, to_work, true).is_empty();
  return stops_all ? Estimate{Certainty::assumed, to_work ? 1U : 0U} : predicate;
}

void Call::branch(Index position, const ptx::Step& step, const Visits& visits) {
  const ptx::LoopNest& nest = routine_.nest;
  const Index block = nest.block_at(position);
  const Index if_true = nest.position_of(routine_.flow.successor_when(block, true));
  const Index if_false = nest.position_of(routine_.flow.successor_when(block, false));

  const Estimate predicate = predicate_of(block, step, visits);
  // The analysis also knows of values that differ because threads took different ways to them.
  const ptx::Value guard{.kind = ptx::Value::Kind::reg, .number = step.guard};
  const ptx::Causes causes = routine_.uniformity.of_value(guard);
  const bool diverges = predicate.certainty == Certainty::unknown || (causes & ptx::cause::kThread) != 0;

  // Data keeps threads in a loop until its forecast ends it.
  double chance = predicate.chance;
  if (!loops_.empty()) {
    Loop& loop = *loops_.back();
    const auto leaves = [&](Index to) { return to < loop.start || to >= loop.end; };
    if (leaves(if_true) != leaves(if_false)) {
      loop.exits.note(position, leaves(if_true) ? if_true : if_false, predicate, diverges,
                      leaves(if_true) ? chance : 1 - chance);
      chance = leaves(if_true) ? 0 : 1;
    }
  }
  walk_.budget.spend(2 * cost::kPass);
  const Visits taking = visits_where(visits, predicate, true, diverges, chance);
  const Visits others = visits_where(visits, predicate, false, diverges, 1 - chance);
  if (diverges) walk_.counts.serial_operations += visits.by_threads();
  if (predicate.certainty == Certainty::unknown && !is_a_selection(routine_.flow, block)) {
    walk_.counts.mispredictions += std::min(taking.by_threads(), others.by_threads());
  }
  walk_.counts.branches += visits.by_warps();
  walk_.counts.divergent_branches += std::max(0.0, taking.by_warps() + others.by_warps() - visits.by_warps());
  send(position, if_true, taking);
  send(position, if_false, others);
}

void Call::send(Index from, Index to, const Visits& visits) {
  if (visits.is_empty()) return;
  walk_.budget.spend(cost::kCopy);
  bool starts_a_trip = false;
  for (const Loop* loop : loops_) {
    if (loop->is_closed && (to < loop->start || to >= loop->end)) return;
    starts_a_trip |= to == loop->start;
  }
  // A cycle that lies too deep to be a loop runs once.
  if (to <= from && !starts_a_trip) to = from + 1;
  if (waiting_.size() >= kMostWaiting && !starts_a_trip && !waiting_.contains(to)) to = from + 1;
  waiting_[to].add(visits);
}

}  // namespace elastic::predict
