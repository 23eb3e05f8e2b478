// Afterwards no function reads a special register whose physical value differs from its logical one. It reads an
// ordinary register instead: %elastic_ctaid_x for %ctaid.x, and so on. Callees get theirs as leading parameters, and
// the kernel's are left for `compute_ids` to define.

#include <algorithm>
#include <set>
#include <unordered_map>

#include "rewrite/passes.h"
#include "rewrite/snippet.h"
#include "rewrite/walk.h"
#include "support/text.h"

namespace elastic::rewrite {
namespace {

using Specials = std::vector<std::string_view>;
using Ids = std::set<std::string>;  ///< Such as "ctaid_x".
using Needs = std::unordered_map<std::string, Ids>;

Specials specials_changed_by(const Variant& variant, const ptx::Module& module) {
  Specials specials = {"%ctaid", "%nctaid"};
  if (variant.mode == Mode::loop) specials.emplace_back("%dynamic_smem_size");
  if (variant.mode == Mode::slice && knows_clusters(module)) {
    specials.insert(specials.end(), {"%clusterid", "%nclusterid"});
  }
  if (variant.resized_blocks) specials.insert(specials.end(), {"%tid", "%ntid"});
  return specials;
}

bool replace(ptx::Operand& name, const Specials& specials, Ids& read) {
  const std::string_view stem = std::string_view(name.text).substr(0, name.text.find('.'));
  if (std::ranges::count(specials, stem) == 0) return false;
  std::string id = name.text.substr(1);
  std::ranges::replace(id, '.', '_');
  name.text = concat(kRegisterPrefix, id);
  read.insert(std::move(id));
  return true;
}

Ids replace_reads(ptx::Function& function, const Specials& specials) {
  Ids read;
  for_each_instruction(function, [&](ptx::Instruction& instruction) {
    bool replaced = false;
    for_each_name(instruction, [&](ptx::Operand& name, bool) { replaced |= replace(name, specials, read); });
    // Only a special register may be moved into a narrower one. `cvt` takes a wider source of either kind.
    if (replaced && instruction.operation() == "mov" && instruction.opcode.ends_with("16")) {
      instruction.opcode = "cvt.u16.u32";
    }
  });
  return read;
}

// A function needs what its callees need. Each is revisited only when its needs grow, so recursion ends.
void inherit_from_callees(const ptx::Module& module, Needs& needs) {
  std::unordered_map<std::string_view, std::set<std::string_view>> callers;
  std::vector<std::string_view> changed;
  for_each_function(module, [&](const ptx::Function& function) {
    changed.push_back(function.name);
    for_each_instruction(function, [&](const ptx::Instruction& instruction) {
      if (const auto callee = callee_of(instruction); !callee.empty()) callers[callee].insert(function.name);
    });
  });
  while (!changed.empty()) {
    const std::string_view callee = changed.back();
    changed.pop_back();
    const Ids inherited = needs[std::string(callee)];
    for (const std::string_view caller : callers[callee]) {
      Ids& ids = needs[std::string(caller)];
      const std::size_t before = ids.size();
      ids.insert(inherited.begin(), inherited.end());
      if (ids.size() != before) changed.push_back(caller);
    }
  }
}

// Ours come first, because an array without a size must stay last.
void add_parameters(ptx::Function& function, const Ids& ids) {
  auto position = function.parameters.begin();
  for (const std::string& id : ids) {
    position = function.parameters.insert(position, variable_of(concat(".reg .b32 %_", id, ';'))) + 1;
  }
}

void add_arguments(ptx::Instruction& call, const Ids& ids) {
  const std::size_t list = callee_position(call) + 1;
  if (list == call.operands.size()) call.operands.push_back({.kind = ptx::Operand::Kind::list});
  std::vector<ptx::Operand>& arguments = call.operands[list].parts;
  auto position = arguments.begin();
  for (const std::string& id : ids)
    position = arguments.insert(position, name_operand(concat(kRegisterPrefix, id))) + 1;
}

}  // namespace

void replace_ids(ptx::Module& module, const Variant& variant) {
  const Specials specials = specials_changed_by(variant, module);
  Needs needs;
  for_each_function(module,
                    [&](ptx::Function& function) { needs[function.name].merge(replace_reads(function, specials)); });
  inherit_from_callees(module, needs);

  for_each_function(module, [&](ptx::Function& function) {
    if (!function.is_kernel) add_parameters(function, needs[function.name]);
    for_each_instruction(function, [&](ptx::Instruction& instruction) {
      const auto callee = needs.find(std::string(callee_of(instruction)));
      if (callee != needs.end() && !callee->second.empty()) add_arguments(instruction, callee->second);
    });
  });
}

}  // namespace elastic::rewrite
