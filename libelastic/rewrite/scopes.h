#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "ptx/syntax.h"

namespace elastic::rewrite {

/// The variables that a function has declared at some point of its body. They hide the module's.
class Scopes {
 public:
  explicit Scopes(const ptx::Function& function);

  /// Takes the body's statements in order. They must outlive this.
  void pass(const ptx::Statement& statement);

  /// The innermost declaration of a name, or null. `%r<9>` declares "%r3".
  const ptx::Variable* find(std::string_view name) const;

 private:
  void declare(const ptx::Variable& variable);
  void close_scope();

  std::vector<const ptx::Variable*> declared_;
  std::vector<std::size_t> scope_starts_;
  std::unordered_map<std::string_view, std::vector<std::size_t>> positions_;  ///< In `declared_`, by name.
};

/// Calls `visit(instruction, scopes)` for each instruction.
template <class Function, class Visit>
void for_each_instruction_in_scope(Function& function, Visit visit) {
  Scopes scopes(function);
  for (auto& statement : function.body) {
    scopes.pass(statement);
    if (auto* instruction = std::get_if<ptx::Instruction>(&statement)) visit(*instruction, scopes);
  }
}

}  // namespace elastic::rewrite
