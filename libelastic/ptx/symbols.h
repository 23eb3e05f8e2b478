#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/graph.h"
#include "ptx/syntax.h"

namespace elastic::ptx {

/// link() gives this prefix to variables that their name no longer finds in the program's own module.
inline constexpr std::string_view kAmbiguousPrefix = "__ambiguous_";

/// A module's functions and variables, one for each name: the definition, where there is one.
class Symbols {
 public:
  explicit Symbols(const Module& module);

  const std::vector<const Function*>& functions() const { return functions_; }
  const std::vector<const Variable*>& variables() const { return variables_; }

  // Each gives kNone if there is none.
  Index find_function(std::string_view name) const { return find(function_names_, name); }
  Index find_variable(std::string_view name) const { return find(variable_names_, name); }
  Index find_aliased(std::string_view alias) const;

 private:
  using Names = std::unordered_map<std::string_view, Index>;
  static Index find(const Names& names, std::string_view name);

  std::vector<const Function*> functions_;
  std::vector<const Variable*> variables_;
  Names function_names_;
  Names variable_names_;
  std::unordered_map<std::string_view, std::string_view> aliases_;
};

}  // namespace elastic::ptx
