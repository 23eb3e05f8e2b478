#include "rewrite/eligibility.h"

#include <algorithm>

#include "rewrite/judge.h"
#include "rewrite/passes.h"
#include "rewrite/residency.h"
#include "rewrite/snippet.h"
#include "support/text.h"

namespace elastic::rewrite {
namespace {

using namespace ptx::trait;

struct Hazard {
  bool present;
  Reason reason;
  std::string detail = {};
};

Hazard named(Reason reason, std::string detail) { return {!detail.empty(), reason, std::move(detail)}; }

Hazard first_of(std::initializer_list<Hazard> hazards) {
  const Hazard* found = std::ranges::find(hazards, true, &Hazard::present);
  return found == hazards.end() ? Hazard{false, Reason::none} : *found;
}

bool is_reserved(const std::string& name) {
  return name.starts_with(kSymbolPrefix) || name.starts_with(kRegisterPrefix);
}

const std::string* reserved_name_in(const ptx::Function& function) {
  const std::string* found = nullptr;
  const auto check = [&](const std::string& name) {
    if (is_reserved(name)) found = &name;
  };
  check(function.name);
  for (const ptx::Variable& result : function.results) check(result.name);
  for (const ptx::Variable& parameter : function.parameters) check(parameter.name);
  for (const ptx::Statement& statement : function.body) {
    if (const auto* variable = std::get_if<ptx::Variable>(&statement)) check(variable->name);
    if (const auto* label = std::get_if<ptx::Label>(&statement)) check(label->name);
  }
  return found;
}

/// The driver refuses any other block, and would not see the program's if ours took its place.
bool requires_block_size(const ptx::Function& kernel) {
  return std::ranges::count(kernel.directives, ".reqntid", &ptx::Directive::name) != 0;
}

bool spills_to_shared_memory(const ptx::Function* function) {
  return std::ranges::any_of(function->body, [](const ptx::Statement& statement) {
    const auto* directive = std::get_if<ptx::Directive>(&statement);
    return directive != nullptr && directive->arguments.find("\"enable_smem_spilling\"") != std::string::npos &&
           directive->name == ".pragma";
  });
}

Hazard hazard_to_both_modes(const ptx::Module& module, const ptx::KernelFacts& facts,
                            const std::string& reserved_name) {
  return first_of({
      {module.address_size != 64, Reason::unreadable_ptx, "it has 32-bit addresses"},
      {!reserved_name.empty(), Reason::unreadable_ptx, "it uses the reserved name " + reserved_name},
      {facts.has(kLaunchesKernels), Reason::launches_kernels},
      {facts.has(kCommunicates), Reason::communicates},
      {facts.has(kCooperative), Reason::cooperative},
      {facts.has(kDependentLaunch), Reason::dependent_launch},
      named(Reason::unknown_instruction, facts.unknown_instruction),
      named(Reason::unknown_callee, facts.unknown_callee),
      {facts.may_wait, Reason::may_wait},
      {facts.has(kFunctionPointer), Reason::function_pointer},
      {!has_room_for_launch_record(module, facts), Reason::no_parameter_room},
      named(Reason::unreachable_state, find_unreachable_state(facts)),
      // The driver prints the ids of the physical block and thread.
      {std::ranges::count(facts.functions, "__assertfail", &ptx::Function::name) != 0, Reason::asserts},
  });
}

Hazard hazard_to_loop_mode(const ptx::KernelFacts& facts) {
  return first_of({
      {facts.has(kClusters), Reason::clusters},
      {facts.has(kNeedsThreadExit), Reason::needs_thread_exit},
      // Lanes that part ways around a recursive call can wait for ever for those that have left the body.
      {facts.has(kRecurses), Reason::recurses},
      {facts.divergent_exit, Reason::divergent_exit},
      // The assembler then allows no dynamic shared memory, where the control words are.
      {std::ranges::any_of(facts.functions, spills_to_shared_memory), Reason::spills_to_shared_memory},
      {facts.has(kBarrier) && !find_free_barrier(facts), Reason::needs_thread_exit, "no barrier is free"},
  });
}

Confinable confinable_by(const ptx::KernelFacts& facts) {
  if (facts.has(kLaunchesKernels | kCommunicates | kCooperative)) return Confinable::never;
  const bool is_known = facts.unknown_instruction.empty() && facts.unknown_callee.empty();
  return is_known && !facts.may_wait ? Confinable::always : Confinable::if_listed;
}

std::string describe(Reason reason, const std::string& detail) {
  return detail.empty() ? std::string(message_of(reason)) : concat(message_of(reason), " (", printable(detail), ')');
}

}  // namespace

Eligibility refuse(Reason reason, std::string detail) {
  return {.against_loop = reason,
          .against_slice = reason,
          .detail = std::move(detail),
          .confinable = Confinable::if_listed};
}

std::string Judge::find_reserved_name(const ptx::KernelFacts& facts) {
  for (const ptx::Variable* variable : facts.variables) {
    if (is_reserved(variable->name)) return variable->name;
  }
  for (const ptx::Function* function : facts.functions) {
    const auto [known, is_new] = reserved_names_.try_emplace(function);
    if (is_new) known->second = reserved_name_in(*function);
    if (known->second != nullptr) return *known->second;
  }
  return {};
}

Eligibility judge(const ptx::Module& module, const ptx::KernelFacts& facts) {
  return Judge(module).eligibility_of(facts);
}

Eligibility Judge::eligibility_of(const ptx::KernelFacts& facts) {
  if (Hazard hazard = hazard_to_both_modes(module_, facts, find_reserved_name(facts)); hazard.present) {
    Eligibility refused = refuse(hazard.reason, hazard.detail);
    refused.confinable = confinable_by(facts);
    refused.is_seen_to_wait = facts.may_wait;
    refused.assumes_flat_grid = facts.assumes_flat_grid;
    return refused;
  }
  const Hazard hazard = hazard_to_loop_mode(facts);
  const bool threads_cooperate = facts.has(kSharedMemory | kBarrier | kSeesWarp | kVolatile);
  const bool counts_blocks = can_count_resident_blocks(facts);
  return {.against_loop = hazard.reason,
          .detail = hazard.detail,
          .resizable_blocks =
              !hazard.present && !threads_cooperate && !counts_blocks && !requires_block_size(*facts.functions.front()),
          .counts_resident_blocks = counts_blocks,
          .assumes_warps_in_rows = facts.assumes_warps_in_rows,
          .assumes_whole_warps = facts.assumes_whole_warps,
          .assumes_flat_grid = facts.assumes_flat_grid,
          .slices_clusters = knows_clusters(module_),
          .confinable = Confinable::always};
}

std::string explain(const Eligibility& eligibility) {
  const Reason reason =
      eligibility.against_slice != Reason::none ? eligibility.against_slice : eligibility.against_loop;
  return reason == Reason::none ? "" : describe(reason, eligibility.detail);
}

std::string refusal_of(const Eligibility& eligibility, const Variant& variant) {
  const std::string_view mode = name_of(variant.mode);
  if (variant.mode != Mode::loop && variant.mode != Mode::slice) return concat(mode, " mode runs the original code");
  if (!eligibility.allows(variant.mode)) return concat("no ", mode, " mode: ", explain(eligibility));
  if (!variant.resized_blocks) return {};
  if (variant.mode != Mode::loop) return "only loop mode resizes blocks";
  if (eligibility.resizable_blocks) return {};
  return "no resized blocks: uses shared memory, a barrier, a warp operation, a volatile access, a fence, an atomic's "
         "result, %smid, malloc or .reqntid";
}

}  // namespace elastic::rewrite
