#include "rewrite/scopes.h"

#include <algorithm>
#include <charconv>
#include <optional>

namespace elastic::rewrite {

Scopes::Scopes(const ptx::Function& function) {
  for (const ptx::Variable& result : function.results) declare(result);
  for (const ptx::Variable& parameter : function.parameters) declare(parameter);
}

void Scopes::pass(const ptx::Statement& statement) {
  if (const auto* variable = std::get_if<ptx::Variable>(&statement)) {
    declare(*variable);
  } else if (std::holds_alternative<ptx::ScopeBegin>(statement)) {
    scope_starts_.push_back(declared_.size());
  } else if (std::holds_alternative<ptx::ScopeEnd>(statement)) {
    close_scope();
  }
}

const ptx::Variable* Scopes::find(std::string_view name) const {
  std::optional<std::size_t> innermost;
  const auto consider = [&](std::string_view stem, auto declares_name) {
    const auto found = positions_.find(stem);
    if (found == positions_.end()) return;
    const auto position = std::find_if(found->second.rbegin(), found->second.rend(),
                                       [&](std::size_t at) { return declares_name(*declared_[at]); });
    if (position != found->second.rend()) innermost = std::max(innermost.value_or(0), *position);
  };
  consider(name, [](const ptx::Variable& variable) { return variable.range == 0; });

  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  std::uint32_t number = 0;
  if (std::from_chars(name.data() + digits, name.data() + name.size(), number).ec == std::errc{}) {
    consider(name.substr(0, digits), [&](const ptx::Variable& variable) { return number < variable.range; });
  }
  return innermost ? declared_[*innermost] : nullptr;
}

void Scopes::declare(const ptx::Variable& variable) {
  positions_[variable.name].push_back(declared_.size());
  declared_.push_back(&variable);
}

void Scopes::close_scope() {
  if (scope_starts_.empty()) return;
  for (; declared_.size() > scope_starts_.back(); declared_.pop_back()) positions_[declared_.back()->name].pop_back();
  scope_starts_.pop_back();
}

}  // namespace elastic::rewrite
