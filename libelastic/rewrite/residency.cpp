#include "rewrite/residency.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ptx/instruction_table.h"
#include "rewrite/walk.h"

namespace elastic::rewrite {
namespace {

bool can_count_resident_blocks(const ptx::Function* function) {
  bool can_count = function->name == "malloc";
  // Looking an opcode up in the table is slow, and a function has few distinct ones.
  std::unordered_map<std::string_view, ptx::Traits> traits_by_opcode;
  std::unordered_set<std::string_view> atomics_results;
  for_each_instruction(*function, [&](const ptx::Instruction& instruction) {
    const auto [known, is_new] = traits_by_opcode.try_emplace(instruction.opcode);
    if (is_new) known->second = ptx::meaning_of(instruction).traits;
    const bool polls = (known->second & ptx::trait::kPolls) != 0;
    // Compilers write `atom` even where nothing reads the result.
    const bool is_atomic = polls && instruction.operation() == "atom" && !instruction.operands.empty() &&
                           instruction.operands.front().kind == ptx::Operand::Kind::name;
    if (is_atomic) atomics_results.insert(instruction.operands.front().text);
    can_count = can_count || (polls && !is_atomic) || (known->second & ptx::trait::kFence) != 0;
  });
  if (can_count) return true;
  for_each_instruction(*function, [&](const ptx::Instruction& instruction) {
    for_each_name(instruction, [&](const ptx::Operand& name, bool) {
      const std::string_view text = name.text;
      if (&name != instruction.operands.data() &&
          (text == "%smid" || text == "%warpid" || atomics_results.contains(text)))
        can_count = true;
    });
  });
  return can_count;
}

}  // namespace

bool can_count_resident_blocks(const ptx::KernelFacts& facts) {
  return std::ranges::any_of(facts.functions, [](const auto* function) { return can_count_resident_blocks(function); });
}

}  // namespace elastic::rewrite
