#include "rewrite/residency.h"

#include <algorithm>
#include <unordered_set>

#include "ptx/instruction_table.h"
#include "rewrite/walk.h"

namespace elastic::rewrite {
namespace {

bool can_count_resident_blocks(const ptx::Function* function) {
  bool can_count = function->name == "malloc";
  std::unordered_set<std::string_view> read;
  std::vector<std::string_view> atomics_results;
  for_each_instruction(*function, [&](const ptx::Instruction& instruction) {
    const ptx::Traits traits = ptx::meaning_of(instruction).traits;
    const bool polls = (traits & ptx::trait::kPolls) != 0;
    // Compilers write `atom` even where nothing reads the result.
    const bool is_atomic = polls && instruction.operation() == "atom" && !instruction.operands.empty() &&
                           instruction.operands.front().kind == ptx::Operand::Kind::name;
    if (is_atomic) atomics_results.push_back(instruction.operands.front().text);
    can_count = can_count || (polls && !is_atomic) || (traits & ptx::trait::kFence) != 0;
    for_each_name(instruction, [&](const ptx::Operand& name, bool) {
      if (&name != instruction.operands.data()) read.insert(name.text);
    });
  });
  return can_count || read.contains("%smid") || read.contains("%warpid") ||
         std::ranges::any_of(atomics_results, [&](std::string_view result) { return read.contains(result); });
}

}  // namespace

bool can_count_resident_blocks(const ptx::KernelFacts& facts) {
  return std::ranges::any_of(facts.functions, [](const auto* function) { return can_count_resident_blocks(function); });
}

}  // namespace elastic::rewrite
