#include "ptx/changing_loads.h"

#include <algorithm>
#include <bit>

#include "ptx/address_space.h"

namespace elastic::ptx {
namespace {

/// From each step to those that can come next, but for the ones at which the group meets. One past the last is the
/// exit.
std::vector<Edge> ways_between_meetings(const Body& body, const ControlFlow& flow, Group group) {
  std::vector<Edge> ways;
  const auto add = [&](Index from, Index to) {
    const Step* next = to < body.steps.size() ? &body.steps[to] : nullptr;
    const bool lanes_meet = next != nullptr && next->meaning.has_member_mask && next->guard == kNone;
    if (next == nullptr || !(next->is_sure_barrier() || (lanes_meet && group != Group::block)))
      ways.push_back({from, to});
  };
  for (Index block = 0; block < flow.exit(); ++block) {
    const Index last = body.index_of(flow.steps(block).back());
    for (Index step = body.index_of(flow.steps(block).front()); step < last; ++step) add(step, step + 1);
    for (const Index next : flow.successors()[block])
      add(last, next == flow.exit() ? count_of(body.steps) : body.index_of(flow.steps(next).front()));
  }
  return ways;
}

/// What only the block writes in global memory counts as one more shared array.
Targets arrays_of(const Body& body, const ControlFlow& flow, const Step& access) {
  return access.is_own ? std::bit_floor(target::kShared) : targets_of(body, flow, access);
}

/// By step: the shared arrays that may be written between the barriers around it.
std::vector<Targets> shared_writes_around(const CallGraph& calls, const Routine& routine, const Body& body,
                                          const ControlFlow& flow) {
  std::vector<Targets> before(body.steps.size() + 1);
  for (const Step& step : body.steps) {
    const bool is_own_store = step.is_own && step.meaning.role == Role::store;
    if ((calls.traits_of(step) & trait::kWritesScratch) == 0 && !is_own_store) continue;
    const bool is_access = step.meaning.role == Role::store || step.meaning.role == Role::atomic;
    before[body.index_of(step)] = is_access ? arrays_of(body, flow, step) & target::kShared : target::kShared;
  }
  // Its callers may write on either side.
  if (!routine.function->is_kernel) {
    before.back() = target::kShared;
    if (!body.steps.empty() && !body.steps.front().is_sure_barrier()) before.front() = target::kShared;
  }

  std::vector<Targets> after = before;
  const Graph ways(count_of(before), ways_between_meetings(body, flow, Group::block));
  spread(ways, before);
  spread(ways.reversed(), after);
  for (std::size_t step = 0; step < before.size(); ++step) before[step] |= after[step];
  return before;
}

std::vector<Index> changing_in_block(const CallGraph& calls, const Routine& routine, const Body& body,
                                     const ControlFlow& flow) {
  const std::vector<Targets> written = shared_writes_around(calls, routine, body, flow);
  std::vector<Index> loads;
  for (const Step& step : body.steps) {
    const Index index = body.index_of(step);
    if (step.meaning.role == Role::load && (arrays_of(body, flow, step) & (written[index] | target::kGlobal)) != 0)
      loads.push_back(index);
  }
  return loads;
}

/// The steps at which a lane can learn that its turn has come.
std::vector<Index> turns_in_warp(const CallGraph& calls, const Routine& routine, const Body& body,
                                 const std::vector<bool>& is_settled) {
  std::vector<bool> is_read(body.registers);
  for (const Value& value : body.all_reads) {
    if (value.is_register()) is_read[value.reg()] = true;
  }
  std::vector<Index> turns;
  // Its caller may hold a lock.
  if (!routine.function->is_kernel) turns.push_back(0);
  for (const Step& step : body.steps) {
    if (is_settled[body.index_of(step)]) continue;
    const Traits traits = calls.traits_of(step);
    // An atomic whose result is dropped only writes.
    const bool learns = step.meaning.role != Role::atomic ||
                        std::ranges::any_of(body.writes(step), [&](Index reg) { return is_read[reg]; });
    const bool may_meet = step.meaning.role == Role::call && (traits & trait::kWarpSync) != 0;
    if ((traits & trait::kFence) != 0 || ((traits & trait::kFreshRead) != 0 && learns) || may_meet)
      turns.push_back(body.index_of(step));
  }
  return turns;
}

}  // namespace

ChangingLoads find_changing_loads(const CallGraph& calls, const Routine& routine, const Body& body,
                                  const ControlFlow& flow, Group group) {
  std::vector<bool> is_settled(body.steps.size());
  bool has_fresh_loads = false;
  for (const Step& step : body.steps) {
    const bool is_fresh =
        step.meaning.role == Role::load && step.has(trait::kFreshRead) && !step.has(trait::kFence | trait::kClusters);
    if (is_fresh && space_reached(body, flow, step) == Space::shared)
      is_settled[body.index_of(step)] = has_fresh_loads = true;
  }
  std::vector<Index> changing;
  if (group == Group::block || has_fresh_loads) changing = changing_in_block(calls, routine, body, flow);
  for (const Index step : changing) is_settled[step] = false;
  if (group == Group::block) return {std::move(changing), {}, std::move(is_settled)};
  return {turns_in_warp(calls, routine, body, is_settled), ways_between_meetings(body, flow, group), is_settled};
}

}  // namespace elastic::ptx
