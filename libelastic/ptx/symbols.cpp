#include "ptx/symbols.h"

#include "ptx/parse_declaration.h"

namespace elastic::ptx {
namespace {

template <class Symbol, class Names>
void add(const Symbol& symbol, bool is_definition, std::vector<const Symbol*>& symbols, Names& names) {
  const auto [entry, is_new] = names.try_emplace(symbol.name, count_of(symbols));
  if (is_new) symbols.push_back(&symbol);
  if (is_definition) symbols[entry->second] = &symbol;
}

}  // namespace

Symbols::Symbols(const Module& module) {
  for (const Item& item : module.items) {
    if (const auto* function = std::get_if<Function>(&item)) {
      add(*function, function->is_defined, functions_, function_names_);
    } else if (const auto* variable = std::get_if<Variable>(&item)) {
      add(*variable, variable->linkage != ".extern", variables_, variable_names_);
    } else if (const auto& directive = std::get<Directive>(item); directive.name == ".alias") {
      const std::vector<std::string_view> names = names_in(directive.arguments);
      if (names.size() == 2) aliases_.emplace(names[0], names[1]);
    }
  }
}

Index Symbols::find_aliased(std::string_view alias) const {
  const auto entry = aliases_.find(alias);
  return entry == aliases_.end() ? kNone : find_function(entry->second);
}

Index Symbols::find(const Names& names, std::string_view name) {
  const auto entry = names.find(name);
  return entry == names.end() ? kNone : entry->second;
}

}  // namespace elastic::ptx
