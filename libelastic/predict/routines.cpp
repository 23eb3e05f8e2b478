#include "predict/routines.h"

#include <algorithm>

namespace elastic::predict {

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
  routine = std::make_unique<Routine>(
      Routine{*calls_[index].function, body, flow, LoopNest(flow), ptx::Uniformity(body, flow, warp, results_)});
  for (const ptx::Step& step : body.steps) {
    const auto [opcode, is_new] = opcodes_.try_emplace(step.instruction->opcode);
    if (is_new) opcode->second = opcode_of(*step.instruction);
    routine->opcodes.push_back(&opcode->second);
  }
  return routine.get();
}

}  // namespace elastic::predict
