#pragma once

#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ptx/syntax.h"

namespace elastic::rewrite {

/// The strings and tables that a compiler made for some functions. Nothing writes them, so a rewritten kernel may have
/// its own, unless the program could tell by their addresses.
class Literals {
 public:
  /// They must not change while this is in use.
  explicit Literals(std::vector<const ptx::Function*> functions) : functions_(std::move(functions)) {}

  bool may_copy(const ptx::Variable& variable);

 private:
  struct Use {
    const ptx::Instruction* instruction;
    bool is_in_address;
    std::string_view next_callee;
  };
  using Uses = std::unordered_multimap<std::string_view, Use>;

  static Uses uses_in(const ptx::Function& function);
  static bool is_only_read(std::string_view variable, const Uses& uses);

  std::vector<const ptx::Function*> functions_;
  std::vector<Uses> uses_;  ///< By function, once they are needed.
};

}  // namespace elastic::rewrite
