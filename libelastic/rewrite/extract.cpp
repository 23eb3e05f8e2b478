// Afterwards the module holds one kernel, what it may call and the variables that these name, all in their original
// order. There is no alias and no debug information.

#include <stdexcept>
#include <unordered_map>
#include <unordered_set>

#include "ptx/symbols.h"
#include "rewrite/passes.h"
#include "rewrite/walk.h"

namespace elastic::rewrite {
namespace {

bool is_debug_information(const ptx::Statement& statement) {
  const auto* directive = std::get_if<ptx::Directive>(&statement);
  return directive != nullptr && (directive->name == ".loc" || directive->name == ".file");
}

ptx::Function plain_copy(ptx::Function function, const ptx::Symbols& symbols) {
  std::erase_if(function.body, is_debug_information);
  for_each_instruction(function, [&](ptx::Instruction& instruction) {
    if (const ptx::Index aliased = symbols.find_aliased(callee_of(instruction)); aliased != ptx::kNone)
      instruction.operands[callee_position(instruction)].text = symbols.functions()[aliased]->name;
  });
  return function;
}

// A function that is called by an alias may be declared only after its caller, so the alias's prototype takes its name.
ptx::Function prototype_of_aliasee(ptx::Function alias, const ptx::Function& aliasee) {
  alias.name = aliasee.name;
  alias.linkage = aliasee.linkage;
  return alias;
}

}  // namespace

ptx::Module extract(const ptx::Module& module, const ptx::KernelFacts& facts) {
  const ptx::Symbols symbols(module);
  std::unordered_map<std::string_view, const ptx::Function*> functions;
  for (const ptx::Function* function : facts.functions) functions.emplace(function->name, function);
  std::unordered_set<std::string_view> variables;
  for (const ptx::Variable* variable : facts.variables) variables.insert(variable->name);

  ptx::Module part{.version = module.version, .targets = module.targets, .address_size = module.address_size};
  std::erase(part.targets, "debug");
  for (const ptx::Item& item : module.items) {
    if (const auto* variable = std::get_if<ptx::Variable>(&item)) {
      if (variables.contains(variable->name)) part.items.push_back(item);
    } else if (const auto* function = std::get_if<ptx::Function>(&item)) {
      const ptx::Index aliased = symbols.find_aliased(function->name);
      const auto needed = functions.find(aliased == ptx::kNone ? function->name : symbols.functions()[aliased]->name);
      if (needed == functions.end() || (function->is_kernel && !function->is_defined)) continue;
      part.items.emplace_back(aliased == ptx::kNone ? plain_copy(*function, symbols)
                                                    : prototype_of_aliasee(*function, *needed->second));
    } else if (std::get<ptx::Directive>(item).name == ".pragma") {
      part.items.push_back(item);
    }
  }
  return part;
}

ptx::Function& kernel_of(ptx::Module& module) {
  for (ptx::Item& item : module.items) {
    auto* function = std::get_if<ptx::Function>(&item);
    if (function != nullptr && function->is_kernel) return *function;
  }
  throw std::logic_error("the module has no kernel");
}

}  // namespace elastic::rewrite
