// Afterwards the module has no state of its own. Each function begins by loading the addresses of the original's
// variables from the address table, and what was a constant address is a global one everywhere. With copied constants,
// those stay as they were, and are in the table only for the loader to find.

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "ptx/local_names.h"
#include "rewrite/literals.h"
#include "rewrite/passes.h"
#include "rewrite/snippet.h"
#include "rewrite/walk.h"
#include "support/text.h"

namespace elastic::rewrite {
namespace {

using Names = std::unordered_set<std::string_view>;
using Slots = std::unordered_map<std::string, std::size_t>;

bool is_state(const ptx::Variable& variable) { return variable.space == ".global" || variable.space == ".const"; }

bool is_handle(const ptx::Variable& variable) {
  return variable.space == ".tex" || variable.type == ".texref" || variable.type == ".surfref" ||
         variable.type == ".samplerref";
}

bool is_64_bit(std::string_view type) { return type.ends_with("64"); }

/// Calls `visit(instruction, locals)` for each instruction. The function's own names hide the module's.
template <class Function, class Visit>
void for_each_instruction_in_scope(Function& function, Visit visit) {
  ptx::LocalNames locals(function);
  for (auto& statement : function.body) {
    locals.pass(statement);
    if (auto* instruction = std::get_if<ptx::Instruction>(&statement)) visit(*instruction, locals);
  }
}

// Looks for what would break once variables are in another module and constant addresses are 64-bit global ones.
class ObstacleSearch {
 public:
  explicit ObstacleSearch(const ptx::KernelFacts& facts) {
    for (const ptx::Variable* variable : facts.variables) {
      if (is_handle(*variable)) found(concat("the texture or surface reference ", variable->name));
      if (is_state(*variable)) state_.insert(variable->name);
      makes_constant_addresses_ |= variable->space == ".const";
    }
    for (const ptx::Function* function : facts.functions) search(*function);
    if (reads_constants_ && !makes_constant_addresses_) found("a constant address from outside the kernel");
  }

  const std::string& obstacle() const { return obstacle_; }

 private:
  void found(std::string obstacle) {
    if (obstacle_.empty()) obstacle_ = std::move(obstacle);
  }

  void search(const ptx::Function& function) {
    for (const ptx::Variable& parameter : function.parameters) {
      if (parameter.attributes.find(".const") != std::string::npos) found("a constant address as a parameter");
    }
    bool matters = !state_.empty();
    for (const ptx::Statement& statement : function.body) {
      if (const auto* instruction = std::get_if<ptx::Instruction>(&statement)) {
        matters = matters || instruction->opcode.find(".const") != std::string::npos;
      } else if (const auto* variable = std::get_if<ptx::Variable>(&statement); variable && is_state(*variable)) {
        if (!Literals({&function}).may_copy(*variable)) found(concat(variable->name, ", declared inside a function"));
        makes_constant_addresses_ |= variable->space == ".const";
      }
    }
    if (!matters) return;
    for_each_instruction_in_scope(function, [&](const ptx::Instruction& instruction, ptx::LocalNames& locals) {
      if (instruction.has(".const")) check_constant_access(instruction, locals);
      for_each_name(instruction, [&](const ptx::Operand& name, bool is_in_address) {
        if (is_in_address || is_64_bit(instruction.opcode) || !state_.contains(name.text)) return;
        if (locals.find(name.text).variable == nullptr) found(concat("a 32-bit address of ", name.text));
      });
    });
  }

  void check_constant_access(const ptx::Instruction& instruction, ptx::LocalNames& locals) {
    const std::string_view operation = instruction.operation();
    if (operation == "cvta" && is_64_bit(instruction.opcode)) {
      makes_constant_addresses_ |= instruction.has(".to");
    } else if (operation == "ld" && instruction.operands.size() >= 2 && !instruction.operands[1].parts.empty()) {
      reads_constants_ = true;
      const ptx::Operand& base = instruction.operands[1].parts.front();
      const ptx::Variable* local = locals.find(base.text).variable;
      if (base.kind != ptx::Operand::Kind::name) found("an absolute constant address");
      if (local != nullptr && local->space == ".reg" && !is_64_bit(local->type)) found("a 32-bit constant address");
    } else {
      found(instruction.opcode);
    }
  }

  Names state_;
  bool reads_constants_ = false;
  bool makes_constant_addresses_ = false;
  std::string obstacle_;
};

void make_global(ptx::Variable& variable) {
  if (variable.space == ".const") variable.space = ".global";
}

// Constants cannot change while a kernel runs, so the read-only cache may serve them.
void make_global(ptx::Instruction& instruction) {
  constexpr std::string_view kConst = ".const";
  if (!instruction.has(kConst)) return;
  instruction.opcode.replace(instruction.opcode.find(kConst), kConst.size(),
                             instruction.operation() == "ld" ? ".global.nc" : ".global");
}

void redirect(ptx::Function& function, const Slots& slots, bool copied_constants) {
  // A register for each slot and each offset that must be added to it. Addresses keep their own offsets.
  std::map<std::pair<std::size_t, std::int64_t>, std::size_t> registers;
  for_each_instruction_in_scope(function, [&](ptx::Instruction& instruction, ptx::LocalNames& locals) {
    if (!copied_constants) make_global(instruction);
    for_each_name(instruction, [&](ptx::Operand& name, bool is_in_address) {
      const auto slot = slots.find(name.text);
      if (slot == slots.end() || locals.find(name.text).variable != nullptr) return;
      const std::int64_t added = is_in_address ? 0 : std::exchange(name.offset, 0);
      const std::size_t number = registers.emplace(std::pair(slot->second, added), registers.size()).first->second;
      name.text = concat(kRegisterPrefix, "address", number);
    });
  });
  for (ptx::Statement& statement : function.body) {
    if (auto* variable = std::get_if<ptx::Variable>(&statement); variable && !copied_constants) make_global(*variable);
  }
  if (registers.empty()) return;

  std::string loads = concat(".reg .b64 %_address<", registers.size(), ">;\n");
  for (const auto& [place, number] : registers) {
    const auto [slot, added] = place;
    loads += concat("ld.const.u64 %_address", number, ", [", kAddressTable, '+', slot * sizeof(std::uint64_t), "];\n");
    if (added != 0) loads += concat("add.s64 %_address", number, ", %_address", number, ", ", added, ";\n");
  }
  prepend(function, loads);
}

}  // namespace

std::string find_unreachable_state(const ptx::KernelFacts& facts) { return ObstacleSearch(facts).obstacle(); }

bool can_copy_constants(const ptx::KernelFacts& facts) {
  // Each costs the launch a copy.
  constexpr std::ptrdiff_t kMostCopies = 2;
  Literals literals(facts.functions);
  const auto copies = std::ranges::count_if(facts.variables, [&](const ptx::Variable* variable) {
    return variable->space == ".const" && !literals.may_copy(*variable);
  });
  bool only_read = true;
  for (const ptx::Function* function : facts.functions) {
    for_each_instruction(*function, [&](const ptx::Instruction& one) {
      only_read = only_read && (!one.has(".const") || one.operation() == "ld");
    });
  }
  return copies > 0 && copies <= kMostCopies && only_read;
}

std::vector<std::string> redirect_module_state(ptx::Module& module, bool copied_constants) {
  std::vector<std::string> table;
  Slots slots;
  std::vector<const ptx::Function*> functions;
  for_each_function(module, [&](const ptx::Function& function) { functions.push_back(&function); });
  Literals literals(std::move(functions));
  for (ptx::Item& item : module.items) {
    auto* variable = std::get_if<ptx::Variable>(&item);
    if (variable == nullptr || !is_state(*variable)) continue;
    if (literals.may_copy(*variable)) {
      if (!copied_constants) make_global(*variable);
    } else if (copied_constants && variable->space == ".const") {
      variable->linkage = ".visible";
      variable->initializer.clear();
      variable->mentions.clear();
      table.push_back(variable->name);
    } else if (slots.emplace(variable->name, table.size()).second) {
      table.push_back(variable->name);
    }
  }
  std::erase_if(module.items, [&](const ptx::Item& item) {
    const auto* variable = std::get_if<ptx::Variable>(&item);
    return variable != nullptr && slots.contains(variable->name);
  });
  for_each_function(module, [&](ptx::Function& function) { redirect(function, slots, copied_constants); });

  if (!table.empty()) {
    module.items.insert(module.items.begin(), ptx::Variable{.linkage = ".visible",
                                                            .space = ".const",
                                                            .alignment = alignof(std::uint64_t),
                                                            .type = ".u64",
                                                            .name = std::string(kAddressTable),
                                                            .dimensions = {table.size()}});
  }
  return table;
}

}  // namespace elastic::rewrite
