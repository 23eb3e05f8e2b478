#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "predict/opcode.h"
#include "ptx/call_graph.h"
#include "ptx/loop_nest.h"
#include "ptx/uniformity.h"

namespace elastic::predict {

using ptx::Index;
using ptx::kNone;

/// A defined function, with what a walk needs to know of it.
struct Routine {
  const ptx::Function& function;
  const ptx::Body& body;
  const ptx::ControlFlow& flow;
  ptx::LoopNest nest;
  ptx::Uniformity uniformity;
  std::vector<const Opcode*> opcodes;         ///< By step.
  std::vector<double> costs;                  ///< By step: that of going through its operands and names.
  std::vector<bool> is_read;                  ///< By register.
  std::vector<std::uint32_t> has_work_ahead;  ///< By block: whether it may lead to an access to memory, or a call.

  const Opcode& opcode_of(const ptx::Step& step) const { return *opcodes[&step - body.steps.data()]; }
  double cost_of(const ptx::Step& step) const { return costs[&step - body.steps.data()]; }
};

/// A module's functions, each analysed when first needed. The module must outlive it.
class Routines {
 public:
  explicit Routines(const ptx::Module& module);

  /// kNone if the module defines no such kernel.
  Index find_kernel(std::string_view name);
  /// Of a kernel that was found, or what it calls. Null if it has no body here.
  const Routine* operator()(Index index, ptx::Group warp);

 private:
  ptx::Symbols symbols_;
  ptx::CallGraph calls_;
  std::vector<ptx::Causes> results_;
  std::unordered_map<std::string_view, Opcode> opcodes_;
  std::map<std::pair<Index, ptx::Group>, std::unique_ptr<Routine>> routines_;
};

}  // namespace elastic::predict
