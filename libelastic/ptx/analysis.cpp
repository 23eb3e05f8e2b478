#include "ptx/analysis.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "ptx/call_graph.h"
#include "ptx/divergent_exit.h"
#include "ptx/own_arrays.h"
#include "ptx/symbols.h"
#include "ptx/waiting.h"

namespace elastic::ptx {
namespace {

std::uint64_t parameter_bytes(const Function& kernel) {
  constexpr std::uint64_t kHandleBytes = 8;
  // Far past any real limit, and no sum of such sizes overflows.
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 32;
  std::uint64_t end = 0;
  for (const Variable& parameter : kernel.parameters) {
    const std::uint64_t element = Variable{.lanes = parameter.lanes, .type = parameter.type}.bytes();
    const std::uint64_t alignment = std::max<std::uint64_t>(parameter.alignment, element == 0 ? kHandleBytes : element);
    end = (end + alignment - 1) / alignment * alignment;
    end += element == 0 ? kHandleBytes : std::min(parameter.bytes(), kMostBytes);
  }
  return end;
}

}  // namespace

struct Analysis::State {
  State(const Module& analysed, Reloads assumed)
      : module(analysed),
        reloads(assumed),
        symbols(analysed),
        calls(symbols),
        exits(calls),
        waits(calls.size()),
        own_arrays(calls.size()),
        is_listed(symbols.variables().size()) {}

  bool has_own_arrays(Index kernel) {
    if (!own_arrays[kernel]) {
      const bool may_have = calls[kernel].has(trait::kBarrier) && calls[kernel].has(trait::kReadsGlobal);
      own_arrays[kernel] = may_have && mark_own_accesses(calls, calls.body_of(kernel), calls.flow_of(kernel));
    }
    return *own_arrays[kernel];
  }

  void add_routine(Index index, KernelFacts& facts) {
    const Routine& routine = calls[index];
    if (routine.function != nullptr) facts.functions.push_back(routine.function);
    if (facts.unknown_instruction.empty() && !routine.body.unknown.empty())
      facts.unknown_instruction = routine.body.unknown;
    if (facts.unknown_callee.empty() && routine.is_missing) facts.unknown_callee = routine.function->name;
    if (!waits[index]) waits[index] = may_wait(calls, index, reloads);
    if (*waits[index]) facts.may_wait = true;
  }

  std::vector<const Variable*> variables_of(std::span<const Index> routines) {
    std::vector<Index> listed;
    for (const Index routine : routines) {
      for (const Index variable : calls[routine].body.variables) {
        if (!is_listed[variable]) listed.push_back(variable);
        is_listed[variable] = true;
      }
    }
    std::vector<const Variable*> variables;
    for (const Index variable : listed) {
      variables.push_back(symbols.variables()[variable]);
      is_listed[variable] = false;
    }
    return variables;
  }

  /// Assumes as little about the block's shape as will do.
  void add_divergent_exit(std::span<const Index> routines, KernelFacts& facts) {
    facts.divergent_exit = exits.may_occur(routines, Group::block);
    if (facts.divergent_exit || !exits.may_occur(routines, Group::warp)) return;
    facts.divergent_exit = exits.may_occur(routines, Group::warp_of_whole_rows);
    if (facts.divergent_exit) return;
    facts.assumes_warps_in_rows = true;
    facts.assumes_whole_warps = exits.may_occur(routines, Group::warp_of_one_row);
  }

  const Module& module;
  Reloads reloads;
  Symbols symbols;
  CallGraph calls;
  DivergentExits exits;
  std::vector<const Function*> kernels;
  std::vector<std::optional<bool>> waits;  ///< By routine.
  std::vector<std::optional<bool>> own_arrays;
  std::vector<bool> is_listed;  ///< By variable; all false between calls.
};

Analysis::Analysis(const Module& module, Reloads reloads) : state_(std::make_unique<State>(module, reloads)) {
  for (const Item& item : module.items) {
    const auto* function = std::get_if<Function>(&item);
    if (function != nullptr && find_kernel(function->name) == function) state_->kernels.push_back(function);
  }
}

Analysis::~Analysis() = default;

const std::vector<const Function*>& Analysis::kernels() const { return state_->kernels; }

const Function* Analysis::find_kernel(std::string_view name) const {
  const Index index = state_->symbols.find_function(name);
  const Function* function = index == kNone ? nullptr : state_->symbols.functions()[index];
  return function != nullptr && function->is_kernel && function->is_defined ? function : nullptr;
}

KernelFacts Analysis::facts_of(const Function& kernel) {
  KernelFacts facts{.parameter_bytes = parameter_bytes(kernel)};
  if (find_kernel(kernel.name) == nullptr) {
    facts.functions = {&kernel};
    facts.unknown_callee = kernel.name;
    return facts;
  }
  if (state_->module.address_size != 64) facts.unknown_instruction = ".address_size 32";

  const std::vector<Index> routines = state_->calls.reachable_from(state_->symbols.find_function(kernel.name));
  facts.assumes_flat_grid = state_->has_own_arrays(routines.front());
  facts.functions.reserve(routines.size());
  for (const Index routine : routines) state_->add_routine(routine, facts);
  facts.variables = state_->variables_of(routines);
  facts.traits = state_->calls[routines.front()].traits;
  state_->add_divergent_exit(routines, facts);
  state_->calls.drop_steps(routines.front());
  return facts;
}

}  // namespace elastic::ptx
