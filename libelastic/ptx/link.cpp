#include "ptx/link.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "ptx/rename.h"
#include "ptx/symbols.h"
#include "ptx/words.h"
#include "support/text.h"

namespace elastic::ptx {
namespace {

/// How strongly an item claims its name. Of several, the strongest stays.
enum class Claim : std::uint8_t { declaration, weak, strong };

/// Null for a directive.
const std::string* name_of(const Item& item) {
  if (const auto* function = std::get_if<Function>(&item)) return &function->name;
  const auto* variable = std::get_if<Variable>(&item);
  return variable == nullptr ? nullptr : &variable->name;
}

const std::string& linkage_of(const Item& item) {
  const auto* function = std::get_if<Function>(&item);
  return function != nullptr ? function->linkage : std::get<Variable>(item).linkage;
}

Claim claim_of(const Item& item) {
  const auto* function = std::get_if<Function>(&item);
  if (function != nullptr ? !function->is_defined : linkage_of(item) == ".extern") return Claim::declaration;
  return is_one_of(linkage_of(item), {".weak", ".common"}) ? Claim::weak : Claim::strong;
}

/// Whether the program's own module is asked for this item by its name.
bool is_found_by_name(const Item& item) {
  if (const auto* function = std::get_if<Function>(&item)) return function->is_kernel;
  const auto& variable = std::get<Variable>(item);
  return variable.space != ".shared" && !starts_with_any(variable.name, {"$str", "__cudart_", "__unnamed_"});
}

/// All that one name means across the modules.
struct Meanings {
  std::set<std::size_t> private_in;
  bool is_public = false;
  bool is_found_by_name = false;

  bool collide() const { return private_in.size() + (is_public ? 1 : 0) > 1; }
};

std::map<std::string, Meanings> meanings_in(const std::vector<Module>& modules) {
  std::map<std::string, Meanings> meanings;
  for (std::size_t unit = 0; unit < modules.size(); ++unit) {
    for (const Item& item : modules[unit].items) {
      if (name_of(item) == nullptr) continue;
      Meanings& entry = meanings[*name_of(item)];
      if (linkage_of(item).empty()) {
        entry.private_in.insert(unit);
      } else {
        entry.is_public = true;
      }
      if (is_found_by_name(item)) entry.is_found_by_name = true;
    }
  }
  return meanings;
}

/// Gives each colliding name's meanings names of their own. Those that a look-up by name would confuse are marked.
void separate_names(std::vector<Module>& modules) {
  const std::map<std::string, Meanings> meanings = meanings_in(modules);
  for (std::size_t unit = 0; unit < modules.size(); ++unit) {
    Renames renames;
    for (const Item& item : modules[unit].items) {
      if (name_of(item) == nullptr) continue;
      const auto& [name, entry] = *meanings.find(*name_of(item));
      const bool is_private = entry.private_in.contains(unit);
      if (!entry.collide() || (!is_private && !entry.is_found_by_name)) continue;
      std::string fresh =
          concat(entry.is_found_by_name ? kAmbiguousPrefix : "", name, "_unit", is_private ? unit + 1 : 0);
      while (meanings.contains(fresh)) fresh += '_';
      renames.emplace(name, std::move(fresh));
    }
    if (!renames.empty()) rename(modules[unit], renames);
  }
}

/// Each unit numbers its own files and labels its own sections, so debugging information cannot be joined.
template <class Node>
bool is_debugging_information(const Node& node) {
  const auto* directive = std::get_if<Directive>(&node);
  return directive != nullptr && is_one_of(directive->name, {".file", ".loc", ".section"});
}

Result<Module> header_for(const std::vector<Module>& modules) {
  if (modules.empty()) return Error{"there is no PTX to link"};
  const Module& newest = *std::ranges::max_element(modules, {}, &Module::architecture);
  Module linked{.targets = newest.targets, .address_size = newest.address_size};
  for (const Module& module : modules) {
    if (module.address_size != linked.address_size) return Error{"the units have different address sizes"};
    linked.version = std::max(linked.version, module.version);
    const bool is_specific =
        !module.targets.empty() && is_one_of(module.targets[0].substr(module.targets[0].size() - 1), {"a", "f"});
    if (is_specific && module.architecture() == newest.architecture()) linked.targets[0] = module.targets[0];
  }
  const auto is_debug = [](const Module& module) { return std::ranges::count(module.targets, "debug") > 0; };
  if (!is_debug(linked) && std::ranges::any_of(modules, is_debug)) linked.targets.emplace_back("debug");
  return linked;
}

/// Of two common variables the larger serves both, and of two dynamic shared arrays the more aligned.
bool asks_for_more(const Item& a, const Item& b) {
  const auto* first = std::get_if<Variable>(&a);
  const auto* second = std::get_if<Variable>(&b);
  return first != nullptr &&
         std::pair(first->bytes(), first->alignment) > std::pair(second->bytes(), second->alignment);
}

/// One item for each name, in order of definition, and the directives.
Result<std::vector<Item*>> resolve(std::vector<Module>& modules) {
  std::map<std::string_view, Item*> winners;
  for (Module& module : modules) {
    for (Item& item : module.items) {
      if (name_of(item) == nullptr) continue;
      Item*& winner = winners.try_emplace(*name_of(item), &item).first->second;
      if (winner == &item) continue;
      const bool both_strong = claim_of(item) == Claim::strong && claim_of(*winner) == Claim::strong;
      if (both_strong || item.index() != winner->index())
        return Error{concat("'", printable(*name_of(item)), "' is defined twice")};
      if (claim_of(item) > claim_of(*winner) || (claim_of(item) == claim_of(*winner) && asks_for_more(item, *winner)))
        winner = &item;
    }
  }
  std::vector<Item*> kept;
  for (Module& module : modules) {
    for (Item& item : module.items) {
      if (name_of(item) == nullptr ? !is_debugging_information(item) : winners[*name_of(item)] == &item)
        kept.push_back(&item);
    }
  }
  return kept;
}

Function prototype_of(const Function& function) {
  Function prototype{function.linkage, function.is_kernel, function.attributes,
                     function.name,    function.results,   function.parameters};
  for (const Directive& directive : function.directives) {
    if (!function.is_kernel && directive.name != ".pragma") prototype.directives.push_back(directive);
  }
  return prototype;
}

/// Puts each variable after those that its initializer names.
void append_in_order(const std::vector<Variable*>& variables, Module& linked) {
  std::map<std::string_view, Index> places;
  for (const Variable* variable : variables) places.emplace(variable->name, count_of(places));
  std::vector<Edge> mentions;
  for (Index place = 0; place < variables.size(); ++place) {
    for (const std::string& name : variables[place]->mentions) {
      if (const auto other = places.find(name); other != places.end()) mentions.push_back({place, other->second});
    }
  }
  const Components order = strong_components(Graph(count_of(variables), mentions));
  std::multimap<Index, Variable*> sorted;
  for (Index place = 0; place < variables.size(); ++place) sorted.emplace(order.of[place], variables[place]);
  for (const auto& [component, variable] : sorted) {
    if (!order.is_cycle[component]) continue;
    Variable declaration = *variable;
    declaration.linkage = ".extern";
    declaration.initializer.clear();
    declaration.mentions.clear();
    if (!variable->linkage.empty()) linked.items.emplace_back(std::move(declaration));
  }
  for (const auto& [component, variable] : sorted) linked.items.emplace_back(std::move(*variable));
}

}  // namespace

Result<Module> link(std::vector<Module> modules) {
  if (modules.size() == 1) return std::move(modules.front());
  Result<Module> linked = header_for(modules);
  if (!linked) return linked;
  separate_names(modules);
  const Result<std::vector<Item*>> items = resolve(modules);
  if (!items) return items.error();

  std::vector<Variable*> variables;
  for (Item* item : *items) {
    if (const auto* function = std::get_if<Function>(item)) linked->items.emplace_back(prototype_of(*function));
    if (auto* variable = std::get_if<Variable>(item)) variables.push_back(variable);
  }
  append_in_order(variables, *linked);
  for (Item* item : *items) {
    auto* function = std::get_if<Function>(item);
    if (function != nullptr) std::erase_if(function->body, is_debugging_information<Statement>);
    if (function != nullptr ? function->is_defined : std::holds_alternative<Directive>(*item))
      linked->items.push_back(std::move(*item));
  }
  return linked;
}

}  // namespace elastic::ptx
