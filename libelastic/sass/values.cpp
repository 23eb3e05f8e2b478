#include "sass/values.h"

#include <algorithm>
#include <numeric>

#include "ptx/graph.h"
#include "sass/likeness.h"

namespace elastic::sass {
namespace {

template <class Visit>
void for_each_in(const Registers& registers, const Visit& visit) {
  for (std::size_t reg = registers._Find_first(); reg < kRegisters; reg = registers._Find_next(reg))
    visit(static_cast<Register>(reg));
}

template <class Visit>
void for_each_successor(const Routine& routine, std::uint32_t block, const Visit& visit) {
  std::ranges::for_each(routine.blocks[block].targets, visit);
  if (routine.blocks[block].goes_on) visit(block + 1);
}

}  // namespace

Values::Values(std::span<const Instruction> code, const Routines& routines, std::span<const Interface> callees)
    : code_(code),
      routines_(routines),
      routine_(routines.all[callees.size()]),
      callees_(callees),
      is_needed_(code.size()),
      keeps_old_values_(code.size()),
      is_in_loop_(code.size()),
      live_(routine_.blocks.size()) {
  const bool is_kernel = &routine_ == &routines.all.back();
  Registers written;
  for (const Block& block : is_kernel ? std::span<const Block>() : routine_.blocks) {
    for (std::uint32_t at = block.first; at < block.end; ++at)
      for_each_write(at, [&](Register reg) { written.set(reg); });
  }
  for_each_in(written, [&](Register reg) { interface_.results.push_back(reg); });
  // A function may be called in a loop.
  if (is_kernel) {
    find_loops();
  } else {
    is_in_loop_.flip();
  }
  find_live_registers();
  if (!is_kernel) for_each_in(live_[routine_.entry], [&](Register reg) { interface_.arguments.push_back(reg); });
  join_across_blocks();
}

const Interface* Values::callee_at(std::uint32_t at) const {
  const auto found = code_[at].kind() == Kind::call ? routines_.called.find(at) : routines_.called.end();
  return found == routines_.called.end() ? nullptr : &callees_[found->second];
}

void Values::find_loops() {
  std::vector<ptx::Edge> edges;
  for (std::uint32_t block = 0; block < routine_.blocks.size(); ++block)
    for_each_successor(routine_, block, [&](std::uint32_t next) { edges.push_back({block, next}); });
  const ptx::Components loops = strong_components(ptx::Graph(ptx::count_of(routine_.blocks), edges));
  for (std::uint32_t index = 0; index < routine_.blocks.size(); ++index) {
    const Block& block = routine_.blocks[index];
    std::fill(is_in_loop_.begin() + block.first, is_in_loop_.begin() + block.end, loops.is_cycle[loops.of[index]]);
  }
}

void Values::go_back_over(std::uint32_t at, Registers& live) {
  const Instruction& instruction = code_[at];
  bool is_needed = !only_computes(instruction);
  const auto key_of = [](Register predicate, bool is_negated) {
    return static_cast<std::uint16_t>(2 * predicate + is_negated);
  };
  const std::uint16_t guard = instruction.guard.count == 0 || instruction.is_jump()
                                  ? 0
                                  : key_of(instruction.guard.first, instruction.guard.is_negated);
  const bool always_writes = !instruction.is_conditional() && instruction.kind() != Kind::texture;
  for_each_write(at, [&](Register reg) {
    is_needed = is_needed || live[reg];
    if (always_writes || (guard != 0 && only_guards_[reg] == guard && instruction.kind() != Kind::texture))
      live.reset(reg);
    if (live[reg]) keeps_old_values_[at] = true;
  });
  for_each_write(at, [&](Register reg) {
    if (reg < kFirstPredicate || !is_needed) return;
    std::ranges::replace_if(
        only_guards_, [reg](std::uint16_t key) { return key / 2 == reg; }, 0);
  });
  if (!is_needed) return;
  is_needed_[at] = true;
  const auto read = [&](Register reg) {
    only_guards_[reg] = !live[reg] || only_guards_[reg] == guard ? guard : 0;
    live.set(reg);
  };
  for (const Operand& operand : std::span(instruction.reads).first(needs_data(at) ? instruction.reads.size() : 2))
    operand.for_each_register(read);
  if (const Interface* callee = callee_at(at)) std::ranges::for_each(callee->arguments, read);
  if (instruction.kind() == Kind::leave_routine) std::ranges::for_each(interface_.results, read);
  instruction.guard.for_each_register([&](Register reg) {
    live.set(reg);
    only_guards_[reg] = 0;
  });
}

void Values::find_live_registers() {
  std::vector<Registers> at_ends(live_.size());
  for (bool is_first = true, has_changed = true; has_changed; is_first = false) {
    has_changed = false;
    for (std::uint32_t index = ptx::count_of(live_); index-- > 0;) {
      Registers live;
      for_each_successor(routine_, index, [&](std::uint32_t next) { live |= live_[next]; });
      if (std::exchange(at_ends[index], live) == live && !is_first) continue;
      only_guards_ = {};
      for (std::uint32_t at = routine_.blocks[index].end; at-- > routine_.blocks[index].first;) go_back_over(at, live);
      has_changed = std::exchange(live_[index], live) != live || has_changed;
    }
  }
}

void Values::join_across_blocks() {
  Number count = 0;
  for (std::uint32_t index = 0; index < live_.size(); ++index) {
    first_values_.push_back(count);
    count += static_cast<Number>(live_[index].count());
    for (std::uint32_t at = routine_.blocks[index].first; at < routine_.blocks[index].end; ++at) {
      if (is_needed_[at]) for_each_write(at, [&](Register) { ++count; });
    }
  }
  parents_.resize(count);
  std::iota(parents_.begin(), parents_.end(), 0);
  for (std::uint32_t index = 0; index < live_.size(); ++index) {
    enter(index);
    for (std::uint32_t at = routine_.blocks[index].first; at < routine_.blocks[index].end; ++at) {
      if (is_needed_[at]) for_each_write(at, [&](Register reg) { write(reg); });
    }
    for_each_successor(routine_, index, [&](std::uint32_t next) {
      Number value = first_values_[next];
      for_each_in(live_[next], [&](Register reg) { parents_[root_of(value++)] = in(reg); });
    });
  }
}

void Values::enter(std::uint32_t block) {
  current_.fill(kNone);
  next_write_ = first_values_[block];
  for_each_in(live_[block], [&](Register reg) { current_[reg] = next_write_++; });
}

Values::Number Values::root_of(Number value) {
  while (parents_[value] != value) value = parents_[value] = parents_[parents_[value]];
  return value;
}

}  // namespace elastic::sass
