#include <algorithm>
#include <optional>
#include <utility>

#include "predict/evaluate.h"
#include "predict/operands.h"
#include "predict/walk.h"

namespace elastic::predict {
namespace {

using ptx::Operand;
using ptx::Role;
using ptx::Space;
using ptx::Step;
using ptx::Value;

constexpr std::size_t kMostCallDepth = 16;
/// Around a call that is entered. Each takes 10 KB of a stack whose size the program chose.
constexpr std::size_t kMostRunningLoops = 16;

Estimate is_first_lane(const Visits& visits) {
  bool has_elected = false;
  return {Certainty::known, Numbers::from([&](std::size_t thread) -> std::uint64_t {
            if (thread % kLanes == 0) has_elected = false;
            return visits.threads[thread] != 0 && !std::exchange(has_elected, true) ? 1 : 0;
          })};
}

}  // namespace

Estimate Call::estimate_of(const Value* value, const Operand& operand) const {
  if (value == nullptr || walk_.is_spent()) return {};
  switch (value->kind) {
    case Value::Kind::reg: return registers_[value->reg()];
    case Value::Kind::integer: return {Certainty::known, value->number};
    case Value::Kind::address: return {Certainty::known, 0, array_named(operand.text)};
    default: return walk_.launch.special(operand.text);
  }
}

Estimate Call::estimate_of(const Step& step, std::size_t place) const {
  const Operand& operand = step.instruction->operands[place];
  Estimate estimate = estimate_of(first_value(routine_.body, step, place), operand);
  if (operand.negated || operand.offset != 0) {
    walk_.budget.spend(cost::kPass);
    const Numbers plain = estimate.numbers;
    estimate.numbers = Numbers::from([&](std::size_t thread) {
      return operand.negated ? truth_of(estimate, thread, true) : plain[thread] + operand.offset;
    });
  }
  return estimate;
}

Estimate Call::compute(const Step& step) const {
  const std::vector<Operand>& operands = step.instruction->operands;
  const Opcode& opcode = routine_.opcode_of(step);
  constexpr std::size_t kMostSources = 4;
  const bool is_plain = opcode.operation != Operation::opaque && operands.size() - 1 <= kMostSources &&
                        std::ranges::all_of(operands, [](const Operand& operand) { return operand.parts.empty(); });
  if (!is_plain) {
    if (const std::optional<Estimate> outcome = compare_with_huge_constant(*step.instruction)) return *outcome;
    return data(std::ranges::any_of(routine_.body.reads(step), [&](const Value& value) {
      return value.is_register() && registers_[value.reg()].differs_in_a_warp();
    }));
  }
  std::array<Estimate, kMostSources> sources;
  for (std::size_t place = 1; place < operands.size(); ++place) sources[place - 1] = estimate_of(step, place);
  Estimate result = evaluate(opcode, std::span(sources).first(operands.size() - 1));
  if (std::ranges::any_of(sources, [](const Estimate& source) { return !source.numbers.are_equal(); })) {
    walk_.budget.spend(cost::kEvaluation + (result.comparison ? 2 * cost::kPass : 0));
  }
  return result;
}

// Programs pick the thread or warp that acts for a block in these ways. As data, they would multiply its work.
std::optional<Call::Written> Call::across_lanes(const Step& step, const Visits& visits) const {
  const std::span<const Index> written = routine_.body.writes(step);
  if (written.empty() || walk_.is_spent()) return std::nullopt;
  if (step.is("elect")) {
    walk_.budget.spend(cost::kPass);
    return Written{written.back(), is_first_lane(visits)};
  }
  if (step.meaning.role != Role::shuffle || step.instruction->operands.size() < 2) return std::nullopt;
  Estimate source = estimate_of(step, 1);
  if (!source.is_exact() || source.differs_in_a_warp()) return std::nullopt;
  return Written{written.front(), std::move(source)};
}

// A callee's parameter is one register here, which holds its first member.
void Call::pass_parameter(const Step& step, const Visits& visits, const Depth& depth) {
  const bool stores = step.meaning.role == Role::store;
  const Operand* address = inside_address(step, stores ? 0 : 1);
  const Value* source = first_value(routine_.body, step, 1);
  if (address == nullptr || source == nullptr || (stores && address->offset != 0)) return;
  const Opcode& opcode = routine_.opcode_of(step);
  const bool is_argument = !stores && routine_.function.is_kernel && source->is_register() &&
                           (routine_.flow.writers()[source->reg()].empty() || address->text.starts_with('%'));
  std::uint64_t offset = address->offset;
  for (const Index reg : routine_.body.writes(step)) {
    Estimate estimate = estimate_of(source, step.instruction->operands[1]);
    if (is_argument) estimate = walk_.launch.argument(address->text, offset, opcode.element_bytes());
    if (opcode.source.kind == Type::Kind::other || (!is_argument && offset != 0)) {
      estimate = data(estimate.differs_in_a_warp());
    } else if (estimate.numbers.are_equal()) {
      estimate.numbers = opcode.source.extended(estimate.numbers[0]);
    }
    registers_.write(reg, std::move(estimate), depth, visits);
    offset += opcode.element_bytes();
  }
}

Estimate Call::call(const Step& step, const Visits& visits, Depth& depth) {
  const Routine* routine = walk_.routines(step.callee, walk_.warp);
  const bool is_too_deep = walk_.callers.size() == kMostCallDepth || walk_.running_loops > kMostRunningLoops;
  if (routine == nullptr || is_too_deep || std::ranges::count(walk_.callers, routine) != 0) {
    return compute(step);
  }
  if (const auto earlier = walk_.counts_per_call.find(routine);
      walk_.is_spent() && earlier != walk_.counts_per_call.end()) {
    walk_.counts.add(earlier->second, visits.by_warps());
    return {};
  }

  Call callee(walk_, *routine);
  for (const Value& value : routine_.body.reads(step)) {
    if (value.place >= routine->body.parameters.size()) continue;
    walk_.budget.spend(cost::kCopy);
    callee.registers_.write(routine->body.parameters[value.place], estimate_of(&value, {}), depth, visits);
  }
  const Counts before = std::exchange(walk_.counts, {});
  callee.run(visits);
  Counts& per_call = walk_.counts_per_call[routine] = {};
  per_call.add(walk_.counts, 1 / visits.by_warps());
  per_call.limit();
  walk_.counts.add(before, 1);

  if (routine->body.results.size() != 1) return compute(step);
  depth.raise_to(callee.registers_.depth_of(routine->body.results[0]));
  return callee.registers_[routine->body.results[0]];
}

void Call::count_serially(const Step& step, const Estimate& result, const Visits& visits, Depth& depth) {
  const Opcode& opcode = routine_.opcode_of(step);
  const bool is_hoisted =
      (loops_.empty() || loops_.back()->has_barrier) && result.is_exact() && result.numbers.are_equal();
  const bool scales = opcode.operation == Operation::shift_left ||
                      (opcode.operation == Operation::multiply && opcode.source.bits == 32);
  const bool is_addressing = opcode.result.bits == 64 && (scales || result.array != 0);
  if (is_hoisted || is_addressing) return;
  walk_.counts.serial_operations +=
      (opcode.serial_cost.operations + literal_loads_of(*step.instruction)) * visits.by_threads();
  depth.chain.cycles += opcode.serial_cost.cycles;
}

void Call::run_step(const Step& step, const Visits& block_visits) {
  walk_.budget.spend(routine_.cost_of(step));
  const Role role = step.meaning.role;
  Depth depth = walk_.issued;
  depth.chain = walk_.after_loops;
  if (step.guard != kNone) depth.raise_to(registers_.depth_of(step.guard));
  for (const Value& value : routine_.body.reads(step)) {
    if (value.is_register()) depth.raise_to(registers_.depth_of(value.reg()));
  }
  started_.raise_to(depth);
  if (role == Role::branch || role == Role::leave) return;

  std::optional<Visits> guarded;
  if (step.guard != kNone && !walk_.is_spent()) {
    walk_.budget.spend(cost::kPass);
    guarded = visits_where(block_visits, registers_[step.guard], !step.instruction->guard_negated, true);
  }
  const Visits& visits = guarded ? *guarded : block_visits;
  // Halving can wear visits down to nothing.
  constexpr double kFewestVisits = 1e-30;
  if (visits.by_warps() < kFewestVisits) return;

  const Opcode& opcode = routine_.opcode_of(step);
  if (opcode.traffic == Traffic::plain && step.meaning.space == Space::parameter)
    return pass_parameter(step, visits, depth);
  depth.operations += opcode.mix.total();

  Estimate result = data(role != Role::vote && role != Role::reducing_barrier);
  if (opcode.traffic != Traffic::none) {
    result = access_memory(step, visits, depth);
  } else if (role == Role::compute) {
    result = walk_.is_spent() ? Estimate{} : compute(step);
  } else if (role == Role::call) {
    result = call(step, visits, depth);
  } else if (role == Role::barrier || role == Role::reducing_barrier) {
    walk_.counts.barriers += visits.by_warps();
    walk_.issued.raise_to(started_);
    walk_.trails.pass_barrier();
    for (Loop* loop : loops_) loop->has_barrier = true;
  }
  count_serially(step, result, visits, depth);
  const bool is_guarded_by_data = guarded && !registers_[step.guard].is_exact();
  if (is_guarded_by_data) result = data(result.differs_in_a_warp() || registers_[step.guard].differs_in_a_warp());
  const std::optional<Written> known = is_guarded_by_data ? std::nullopt : across_lanes(step, visits);
  if (result.origin == 0) result.origin = ++walk_.origins;
  for (const Index reg : routine_.body.writes(step)) {
    registers_.write(reg, known && known->reg == reg ? known->estimate : result, depth, visits);
  }
  walk_.finished.raise_to(depth);
}

}  // namespace elastic::predict
