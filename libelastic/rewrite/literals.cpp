#include "rewrite/literals.h"

#include <algorithm>
#include <unordered_set>

#include "ptx/words.h"
#include "rewrite/walk.h"

namespace elastic::rewrite {
namespace {

bool is_literal(const ptx::Variable& variable) {
  return !variable.initializer.empty() && variable.mentions.empty() && variable.linkage != ".visible" &&
         ptx::starts_with_any(variable.name, {"$str", "_$_str", "__cudart_", "__unnamed_", "__const_", "__func__",
                                              "__FUNCTION__", "__PRETTY_FUNCTION__"});
}

}  // namespace

bool Literals::may_copy(const ptx::Variable& variable) {
  if (!is_literal(variable)) return false;
  while (uses_.size() < functions_.size()) uses_.push_back(uses_in(*functions_[uses_.size()]));
  return std::ranges::all_of(uses_, [&](const Uses& uses) { return is_only_read(variable.name, uses); });
}

Literals::Uses Literals::uses_in(const ptx::Function& function) {
  Uses uses;
  std::string_view next_callee;
  for (auto statement = function.body.rbegin(); statement != function.body.rend(); ++statement) {
    const auto* instruction = std::get_if<ptx::Instruction>(&*statement);
    if (instruction == nullptr) continue;
    if (ptx::is_one_of(instruction->operation(), {"call", "bra", "ret"})) next_callee = callee_of(*instruction);
    for_each_name(*instruction, [&](const ptx::Operand& name, bool is_in_address) {
      const bool is_written = &name == instruction->operands.data();
      if (!is_written) uses.emplace(name.text, Use{instruction, is_in_address, next_callee});
    });
  }
  return uses;
}

/// Registers are told apart by name alone, which errs towards false.
bool Literals::is_only_read(std::string_view variable, const Uses& uses) {
  std::unordered_set<std::string_view> holders = {variable};
  for (std::vector<std::string_view> pending = {variable}; !pending.empty();) {
    const auto [first, last] = uses.equal_range(pending.back());
    pending.pop_back();
    for (auto use = first; use != last; ++use) {
      const auto& [instruction, is_in_address, next_callee] = use->second;
      const std::string_view operation = instruction->operation();
      if (is_in_address && operation == "ld") continue;
      if (operation == "st" && instruction->has(".param") && next_callee == "vprintf") continue;
      const ptx::Operand& result = instruction->operands.front();
      if (!ptx::is_one_of(operation, {"mov", "cvta", "add", "mad", "selp"}) || result.kind != ptx::Operand::Kind::name)
        return false;
      if (holders.insert(result.text).second) pending.push_back(result.text);
    }
  }
  return true;
}

}  // namespace elastic::rewrite
