#pragma once

#include <cstddef>
#include <string_view>
#include <variant>
#include <vector>

#include "ptx/syntax.h"

// Ways through the syntax tree. The templates take const and mutable trees alike.
namespace elastic::rewrite {

template <class Module, class Visit>
void for_each_function(Module& module, Visit visit) {
  for (auto& item : module.items) {
    if (auto* function = std::get_if<ptx::Function>(&item)) visit(*function);
  }
}

template <class Function, class Visit>
void for_each_instruction(Function& function, Visit visit) {
  for (auto& statement : function.body) {
    if (auto* instruction = std::get_if<ptx::Instruction>(&statement)) visit(*instruction);
  }
}

/// Calls `visit(name, is_in_address)` for each name in the operand. The parser bounds how deep operands nest.
template <class Operand, class Visit>
void for_each_name_in(Operand& operand, bool is_in_address, Visit& visit) {
  if (operand.kind == ptx::Operand::Kind::name) return visit(operand, is_in_address);
  for (auto& part : operand.parts) for_each_name_in(part, operand.kind == ptx::Operand::Kind::address, visit);
}

template <class Instruction, class Visit>
void for_each_name(Instruction& instruction, Visit visit) {
  for (auto& operand : instruction.operands) for_each_name_in(operand, false, visit);
}

/// The position of the callee among a call's operands; results may come before it.
inline std::size_t callee_position(const ptx::Instruction& call) {
  return !call.operands.empty() && call.operands.front().kind == ptx::Operand::Kind::list ? 1 : 0;
}

/// Empty unless the instruction is a call.
inline std::string_view callee_of(const ptx::Instruction& instruction) {
  if (instruction.operation() != "call") return {};
  const std::size_t position = callee_position(instruction);
  return position < instruction.operands.size() ? instruction.operands[position].text : std::string_view{};
}

inline ptx::Operand name_operand(std::string_view name) { return {.text = std::string(name)}; }

}  // namespace elastic::rewrite
