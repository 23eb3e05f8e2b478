#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/graph.h"
#include "ptx/syntax.h"

namespace elastic::ptx {

/// The names that a function declares, as they stand at one place in its body. Registers get dense numbers, and so do
/// .param variables, which carry values as registers do.
class LocalNames {
 public:
  struct Name {
    enum class Kind : std::uint8_t { absent, reg, memory, label };
    Kind kind = Kind::absent;
    Index index = kNone;                 ///< The register's number, or the label's place in the body.
    const Variable* variable = nullptr;  ///< Its declaration, unless it is a label.
  };

  /// Starts before the first statement.
  explicit LocalNames(const Function& function);

  /// Moves past a statement. Every statement must be passed, in order.
  void pass(const Statement& statement);

  Name find(std::string_view name);
  Index new_register() { return registers_++; }
  Index registers() const { return registers_; }

 private:
  using Table = std::unordered_map<std::string_view, Index>;

  struct Declaration {
    Name name;
    Index* entry = nullptr;  ///< Its place in a table.
    Index hidden = kNone;    ///< The declaration that it hides.
  };

  void open_scope();
  void declare(Table& table, std::string_view text, Name name);
  void declare(const Variable& variable);
  Index find_range(std::string_view stem, std::uint64_t number) const;
  Name member_of(Index range, std::uint64_t number);

  const Function& function_;
  Graph labels_;  ///< From each scope, in order of opening, to the places of its labels.
  Index scopes_opened_ = 0;
  std::vector<Index> scope_starts_;
  std::vector<Declaration> declarations_;
  Table singles_;
  Table ranges_;
  std::unordered_map<const Variable*, std::unordered_map<std::uint64_t, Index>> sparse_registers_;
  Index registers_ = 0;
};

}  // namespace elastic::ptx
