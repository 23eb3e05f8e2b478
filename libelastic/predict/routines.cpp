#include "predict/routines.h"

#include <algorithm>

#include "predict/budget.h"

namespace elastic::predict {
namespace {

constexpr double kCharactersPerStep = 256;
constexpr double kOperandsPerStep = 32;

double cost_of(const std::vector<ptx::Operand>& operands) {
  double steps = 0;
  for (const ptx::Operand& operand : operands) {
    steps += 1 / kOperandsPerStep + operand.text.size() / kCharactersPerStep + cost_of(operand.parts);
  }
  return steps;
}

double cost_of(const ptx::Body& body, const ptx::Step& step) {
  const ptx::Instruction& instruction = *step.instruction;
  const double of_text = instruction.opcode.size() / kCharactersPerStep + cost_of(instruction.operands);
  return std::max(cost::kStep, of_text + body.writes(step).size() * cost::kCopy);
}

std::vector<std::uint32_t> find_work_ahead(const Routine& routine) {
  std::vector<std::uint32_t> by_block(routine.flow.successors().size());
  for (const ptx::Step& step : routine.body.steps) {
    const bool accesses =
        routine.opcode_of(step).traffic != Traffic::none && step.meaning.space != ptx::Space::parameter;
    if (accesses || step.meaning.role == ptx::Role::call) by_block[routine.flow.block_of(step)] = 1;
  }
  ptx::spread(routine.flow.predecessors(), by_block);
  return by_block;
}

}  // namespace

// What a callee returns is taken to be uniform if its arguments are.
Routines::Routines(const ptx::Module& module)
    : symbols_(module), calls_(symbols_), results_(calls_.size(), ~ptx::cause::kThread) {}

Index Routines::find_kernel(std::string_view name) {
  const Index index = symbols_.find_function(name);
  if (index == kNone || !symbols_.functions()[index]->is_kernel || !symbols_.functions()[index]->is_defined) {
    return kNone;
  }
  calls_.reachable_from(index);
  return index;
}

const Routine* Routines::operator()(Index index, ptx::Group warp) {
  if (!calls_[index].is_defined()) return nullptr;
  std::unique_ptr<Routine>& routine = routines_[{index, warp}];
  if (routine) return routine.get();

  const ptx::Body& body = calls_[index].body;
  const ptx::ControlFlow& flow = calls_.flow_of(index);
  routine = std::make_unique<Routine>(Routine{*calls_[index].function, body, flow, ptx::LoopNest(flow),
                                              ptx::Uniformity(body, flow, warp, {}, results_)});
  for (const ptx::Step& step : body.steps) {
    const auto [opcode, is_new] = opcodes_.try_emplace(step.instruction->opcode);
    if (is_new) opcode->second = opcode_of(*step.instruction);
    routine->opcodes.push_back(&opcode->second);
    routine->costs.push_back(cost_of(body, step));
  }
  routine->has_work_ahead = find_work_ahead(*routine);
  routine->is_read.resize(body.registers);
  for (const ptx::Value& value : body.all_reads) {
    if (value.is_register()) routine->is_read[value.reg()] = true;
  }
  return routine.get();
}

}  // namespace elastic::predict
