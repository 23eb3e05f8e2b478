#include "ptx/divergent_exit.h"

#include <algorithm>

#include "ptx/member_mask.h"
#include "ptx/split_registers.h"

namespace elastic::ptx {
namespace {

Traits waits_for(Group group) { return group == Group::block ? trait::kBarrier : trait::kWarpSync; }

/// Both are sound, so either will do.
void keep_better(Causes& kept, Causes found) {
  if ((found & cause::kThread) == 0) kept = found;
}

/// By block: whether a thread can go from its end out of the function without meeting a block barrier.
std::vector<bool> ends_with_no_barrier_ahead(const ControlFlow& flow) {
  const Graph& predecessors = flow.predecessors();
  std::vector<bool> is_open(predecessors.size());
  for (std::vector<Index> pending = {flow.exit()}; !pending.empty();) {
    const Index block = pending.back();
    pending.pop_back();
    for (const Index before : predecessors[block]) {
      if (!is_open[before] && std::ranges::none_of(flow.steps(before), &Step::is_sure_barrier))
        pending.push_back(before);
      is_open[before] = true;
    }
  }
  // Nothing is known to be ahead of a thread that is bound for a trap.
  for (Index block = 0; block < flow.exit(); ++block) {
    if (flow.join_after(block) == kNone) is_open[block] = true;
  }
  return is_open;
}

Causes hazards_of_call(const Body& body, const Step& call, const Uniformity& uniformity, Causes in_callee) {
  Causes hazards = in_callee & cause::kThread;
  if ((in_callee & cause::kCall) != 0) hazards |= uniformity.of_running(call);
  for (const Value& argument : body.reads(call)) {
    if ((in_callee & cause::argument(argument.place)) != 0) hazards |= uniformity.of_value(argument);
  }
  return hazards;
}

Causes hazards_of_wait(const Body& body, const ControlFlow& flow, const Uniformity& uniformity, const Step& step) {
  const Causes running = uniformity.of_running(step);
  const Causes missing =
      body.has_split_registers ? causes_of_missing_lanes(body, flow, uniformity, step) : cause::kThread;
  if (missing == 0) return 0;
  // Lanes that meet here from different calls have different arguments.
  return (missing & cause::kThread) == 0 && running != cause::kCall ? missing | cause::kCall : running;
}

Causes hazards_in(const Body& body, const ControlFlow& flow, const Uniformity& uniformity, Group group,
                  std::span<const Causes> in_callees) {
  const std::vector<bool> is_open = ends_with_no_barrier_ahead(flow);
  Causes hazards = 0;
  for (Index block = 0; block < flow.exit() && (hazards & cause::kThread) == 0; ++block) {
    // Lanes that skip a warp operation cannot exit while the others are still short of a barrier. The operation does
    // not name them, or the original would hang too.
    bool matters = group == Group::block || is_open[block];
    const std::span<const Step> steps = flow.steps(block);
    for (auto step = steps.rbegin(); matters && step != steps.rend(); ++step) {
      if (step->meaning.role == Role::call) {
        hazards |= hazards_of_call(body, *step, uniformity, in_callees[step->callee]);
      } else if (step->has(waits_for(group))) {
        hazards |= hazards_of_wait(body, flow, uniformity, *step);
      }
      if (group != Group::block && step->is_sure_barrier()) matters = false;
    }
  }
  return hazards;
}

}  // namespace

bool DivergentExits::may_occur(std::span<const Index> routines, Group group) {
  const Index kernel = routines.front();
  if (!calls_[kernel].has(waits_for(group))) return false;

  Summaries& summaries = summaries_[static_cast<std::size_t>(group)];
  summaries.is_done.resize(calls_.size());
  summaries.results.resize(calls_.size(), cause::kThread);
  summaries.hazards.resize(calls_.size());
  std::vector<Index> pending;
  for (const Index routine : routines) {
    if (summaries.is_done[routine]) continue;
    pending.push_back(routine);
    // The worst case stands in until a routine is done, which is what a recursive call sees.
    summaries.hazards[routine] = calls_[routine].has(waits_for(group)) ? cause::kThread : 0;
  }
  calls_.sort_callees_first(pending);
  for (const Index routine : pending) summarise(routine, group, summaries);
  return (summaries.hazards[kernel] & cause::kThread) != 0;
}

void DivergentExits::summarise(Index index, Group group, Summaries& summaries) {
  const Routine& routine = calls_[index];
  summaries.is_done[index] = true;
  const bool may_wait_for_group = routine.has(waits_for(group));
  if (!routine.is_defined() || routine.is_recursive || (!may_wait_for_group && routine.body.results.empty())) return;

  const auto analyse = [&](const Body& body, const ControlFlow& flow) {
    const Uniformity uniformity(body, flow, group, find_changing_loads(calls_, routine, body, flow, group),
                                summaries.results);
    keep_better(summaries.results[index], uniformity.of_results());
    if (may_wait_for_group)
      keep_better(summaries.hazards[index], hazards_in(body, flow, uniformity, group, summaries.hazards));
  };
  analyse(routine.body, calls_.flow_of(index));

  // Most kernels are cleared without the cost of telling a register's writes apart.
  const Causes harmless = routine.function->is_kernel ? cause::kCall : 0;
  if ((summaries.hazards[index] & ~harmless) == 0) return;
  if (const std::optional<Body> split = split_registers(routine.body, calls_.flow_of(index)))
    analyse(*split, ControlFlow(*split));
}

}  // namespace elastic::ptx
