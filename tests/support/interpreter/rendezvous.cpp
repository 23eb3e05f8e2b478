#include "tests/support/interpreter/rendezvous.h"

#include <algorithm>
#include <bit>

#include "support/text.h"
#include "tests/support/interpreter/arithmetic.h"

namespace elastic::interpreter {
namespace {

using Group = std::vector<Thread*>;
using Warp = std::span<Thread>;

bool lives(const Thread& thread) { return thread.state != Thread::State::exited; }
bool waits(const Thread& thread) { return thread.state == Thread::State::waiting; }
bool waits_in(const Thread& thread, Action action) { return waits(thread) && thread.op->action == action; }
bool in_mask(std::uint32_t mask, std::uint32_t bit) { return (mask >> bit & 1) != 0; }

std::uint32_t member_mask(const Thread& thread) {
  return static_cast<std::uint32_t>(thread.read(thread.op->inputs.back()));
}

std::uint32_t lanes_of(const Group& group) {
  std::uint32_t lanes = 0;
  for (const Thread* thread : group) lanes |= 1U << thread->lane();
  return lanes;
}

void wake(const Group& group, Group& woken) {
  for (Thread* thread : group) {
    thread->state = Thread::State::runnable;
    if (thread->op->action != Action::activemask) thread->path = 0;
    woken.push_back(thread);
  }
}

/// The lane that a shuffle reads, unless that is out of range.
std::optional<std::uint32_t> shuffle_source(const Thread& thread) {
  const Op& op = *thread.op;
  const auto lane = static_cast<int>(thread.lane());
  const auto operand = static_cast<int>(thread.input(1) % kWarpSize);
  const auto segment = static_cast<int>((thread.input(2) >> 8) % kWarpSize);
  const int bound = (lane & segment) | (static_cast<int>(thread.input(2) % kWarpSize) & ~segment);
  int source = (lane & segment) | (operand & ~segment);
  if (op.has(Modifier::up)) source = lane - operand;
  if (op.has(Modifier::down)) source = lane + operand;
  if (op.has(Modifier::bfly)) source = lane ^ operand;
  const bool in_range = op.has(Modifier::up) ? source >= bound : source <= bound;
  return in_range ? std::optional<std::uint32_t>(source) : std::nullopt;
}

void shuffle(const Group& group) {
  std::array<std::uint64_t, kWarpSize> offered{};
  offered.fill(group[0]->block->rubbish);
  for (const Thread* thread : group) offered[thread->lane()] = thread->input(0);
  for (Thread* thread : group) {
    const auto source = shuffle_source(*thread);
    thread->write(thread->op->outputs[0], offered[source.value_or(thread->lane())]);
    if (thread->op->outputs.size() > 1) thread->write(thread->op->outputs[1], source ? 1 : 0);
  }
}

std::uint64_t vote(const Op& op, const Group& group) {
  std::uint32_t ayes = 0;
  for (const Thread* thread : group) ayes |= static_cast<std::uint32_t>(thread->input(0)) << thread->lane();
  if (op.has(Modifier::ballot)) return ayes;
  if (op.has(Modifier::any)) return ayes != 0 ? 1 : 0;
  return ayes == lanes_of(group) || (op.has(Modifier::uni) && ayes == 0) ? 1 : 0;
}

std::uint64_t reduce(const Op& op, const Group& group) {
  std::uint64_t result = group[0]->input(0);
  for (std::size_t i = 1; i < group.size(); ++i) result = compute(op.combine, op, {result, group[i]->input(0)});
  return result;
}

void give_all(const Group& group, std::uint64_t result) {
  for (Thread* thread : group) thread->write(thread->op->outputs.at(0), result);
}

// Lanes meet in operations of one kind and mask, wherever in the code those stand.
void try_warp_operation(Warp warp, const Thread& first, Group& woken) {
  if (!waits(first) || first.op->action == Action::barrier || first.op->action == Action::activemask) return;
  const Op& op = *first.op;
  const std::uint32_t mask = member_mask(first);
  if (!in_mask(mask, first.lane())) throw Outcome{Ending::undefined, "a lane is not in its own member mask"};
  const auto is_member = [&](const Thread& thread) { return lives(thread) && in_mask(mask, thread.lane()); };
  for (const Thread& thread : warp) {
    if (is_member(thread) && !waits_in(thread, op.action)) return;
  }
  Group group;
  for (Thread& thread : warp) {
    if (!is_member(thread)) continue;
    if (thread.op->modifiers != op.modifiers || member_mask(thread) != mask) return;
    group.push_back(&thread);
  }
  if (op.action == Action::shfl) shuffle(group);
  if (op.action == Action::vote) give_all(group, vote(op, group));
  if (op.action == Action::redux) give_all(group, reduce(op, group));
  wake(group, woken);
}

// Lanes that have branched apart are sure to be together again only after they synchronise.
void report_active_lanes(Warp warp, Group& woken) {
  for (const Thread& first : warp) {
    if (!waits_in(first, Action::activemask)) continue;
    Group group;
    for (Thread& thread : warp) {
      if (waits(thread) && thread.op == first.op && thread.path == first.path) group.push_back(&thread);
    }
    give_all(group, lanes_of(group));
    wake(group, woken);
  }
}

void try_arrival(Block& block, std::size_t warp, Group& woken) {
  Group group;
  for (Thread& thread : block.warp(warp)) {
    if (!lives(thread)) continue;
    if (!waits_in(thread, Action::barrier) || (!group.empty() && thread.input(0) != group[0]->input(0))) return;
    group.push_back(&thread);
  }
  if (group.empty()) return;
  const Op& op = *group[0]->op;
  for (const Thread* thread : group) {
    if (thread->op != &op && (op.has(Modifier::aligned) || thread->op->has(Modifier::aligned))) {
      throw Outcome{Ending::undefined,
                    concat("an aligned barrier is split: ", group[0]->describe(), " meets ", thread->describe())};
    }
  }
  Barrier& barrier = block.barriers.at(group[0]->input(0));
  const bool counted = op.inputs.size() - op.outputs.size() > 1;
  barrier.expected_warps = counted ? static_cast<std::uint32_t>(group[0]->input(1)) / kWarpSize : 0;
  barrier.warps |= 1U << warp;
  if (op.has(Modifier::arrive)) wake(group, woken);
}

void reduce_at_barrier(const Group& group) {
  const auto ayes = static_cast<std::size_t>(
      std::ranges::count_if(group, [](const Thread* thread) { return thread->read(thread->op->inputs.back()) != 0; }));
  for (Thread* thread : group) {
    const Op& op = *thread->op;
    if (op.combine != group[0]->op->combine) throw Outcome{Ending::undefined, "a barrier mixes reductions"};
    if (op.combine == Action::popc) thread->write(op.outputs[0], ayes);
    if (op.combine == Action::bit_and) thread->write(op.outputs[0], ayes == group.size() ? 1 : 0);
    if (op.combine == Action::bit_or) thread->write(op.outputs[0], ayes != 0 ? 1 : 0);
  }
}

void try_release(Block& block, std::size_t number, Group& woken) {
  Barrier& barrier = block.barriers[number];
  if (barrier.warps == 0 || static_cast<std::uint32_t>(std::popcount(barrier.warps)) < barrier.expected_warps) return;
  for (std::uint32_t warp = 0; warp < block.warps() && barrier.expected_warps == 0; ++warp) {
    if (!in_mask(barrier.warps, warp) && std::ranges::any_of(block.warp(warp), lives)) return;
  }
  Group group;
  for (Thread& thread : block.threads) {
    const bool arrived = in_mask(barrier.warps, thread.index / kWarpSize);
    if (arrived && waits_in(thread, Action::barrier) && thread.input(0) == number) group.push_back(&thread);
  }
  barrier = {};
  reduce_at_barrier(group);
  wake(group, woken);
}

}  // namespace

void settle(Thread& thread, std::vector<Thread*>& woken) {
  Block& block = *thread.block;
  const Warp warp = block.warp(thread.index / kWarpSize);
  if (lives(thread)) {
    try_warp_operation(warp, thread, woken);
  } else {
    for (const Thread& other : warp) try_warp_operation(warp, other, woken);
  }
  if (std::ranges::any_of(warp, [](const Thread& lane) { return lane.state == Thread::State::runnable; })) return;
  report_active_lanes(warp, woken);
  try_arrival(block, thread.index / kWarpSize, woken);
  for (std::size_t number = 0; number < block.barriers.size(); ++number) try_release(block, number, woken);
}

}  // namespace elastic::interpreter
