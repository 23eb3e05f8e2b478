#include "ptx/body.h"

#include <algorithm>
#include <limits>

#include "ptx/constant.h"
#include "ptx/local_names.h"
#include "ptx/parse_declaration.h"
#include "ptx/words.h"

namespace elastic::ptx {
namespace {

using NameKind = LocalNames::Name::Kind;
using Meanings = std::unordered_map<std::string_view, Meaning>;

constexpr std::uint16_t kLastPlace = std::numeric_limits<std::uint16_t>::max();

std::uint16_t place_of(std::size_t position) {
  return static_cast<std::uint16_t>(std::min<std::size_t>(position, kLastPlace));
}

/// Drops a selector, as in `%v.x` and `%r1.b0`, and the sign of a video instruction's operand.
std::string_view stem_of(std::string_view name) {
  if (name.starts_with('-')) name.remove_prefix(1);
  return name.substr(0, static_cast<std::size_t>(std::ranges::find(name, '.') - name.begin()));
}

bool writes_first_operand(const Step& step) {
  const Role role = step.meaning.role;
  if (role == Role::store) return step.meaning.space == Space::parameter;
  if (role == Role::observe) return step.instruction->operands.front().kind != Operand::Kind::address;
  return role == Role::compute || role == Role::load || role == Role::atomic || role == Role::reducing_barrier ||
         role == Role::shuffle || role == Role::vote;
}

void keep_distinct(std::vector<Index>& indices) {
  std::ranges::sort(indices);
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
}

class BodyBuilder {
 public:
  BodyBuilder(const Function& function, const Symbols& symbols, Meanings& meanings)
      : function_(function), symbols_(symbols), meanings_(meanings), names_(function), carry_(names_.new_register()) {}

  Body build() && {
    read_signature();
    body_.steps.reserve(function_.body.size());
    body_.all_reads.reserve(2 * function_.body.size());
    std::vector<Index> step_at;
    step_at.reserve(function_.body.size());
    for (const Statement& statement : function_.body) {
      step_at.push_back(count_of(body_.steps));
      if (const auto* instruction = std::get_if<Instruction>(&statement)) {
        add(*instruction);
      } else {
        names_.pass(statement);
      }
    }
    for (Edge& jump : body_.jumps) jump.to = step_at[jump.to];
    body_.registers = names_.registers();
    for (auto* indices : {&body_.callees, &body_.addressed_functions, &body_.variables}) keep_distinct(*indices);
    return std::move(body_);
  }

 private:
  void read_signature() {
    for (const Directive& directive : function_.directives) {
      if (is_one_of(directive.name, {".explicitcluster", ".reqnctapercluster", ".maxclusterrank"})) {
        body_.traits |= trait::kClusters;
      } else if (!is_one_of(directive.name,
                            {".maxntid", ".reqntid", ".minnctapersm", ".maxnctapersm", ".maxnreg", ".pragma",
                             ".noreturn", ".abi_preserve", ".abi_preserve_control", ".loc"})) {
        not_understood(directive.name);
      }
    }
    if (function_.is_kernel) return;
    for (const Variable& parameter : function_.parameters) add_register_of(parameter, body_.parameters);
    for (const Variable& result : function_.results) add_register_of(result, body_.results);
  }

  void add_register_of(const Variable& variable, std::vector<Index>& registers) {
    const LocalNames::Name name = names_.find(variable.name);
    if (name.kind != NameKind::reg) not_understood(variable.name);
    registers.push_back(name.kind == NameKind::reg ? name.index : carry_);
  }

  void not_understood(std::string_view text) {
    if (body_.unknown.empty()) body_.unknown = text;
  }

  void add(const Instruction& instruction) {
    const auto [meaning, is_new] = meanings_.try_emplace(instruction.opcode);
    if (is_new) meaning->second = meaning_of(instruction);
    step_ = {.instruction = &instruction, .meaning = meaning->second};
    step_.first_read = count_of(body_.all_reads);
    step_.first_write = count_of(body_.all_writes);
    if (!instruction.guard.empty()) step_.guard = register_named(instruction.guard);

    const bool lacks_address =
        (step_.meaning.role == Role::load || step_.meaning.role == Role::atomic) && instruction.operands.size() < 2;
    if (lacks_address) step_.meaning = {.role = Role::unknown};

    switch (step_.meaning.role) {
      case Role::unknown: not_understood(instruction.opcode); break;
      case Role::branch: add_branch(instruction); break;
      case Role::call: add_call(instruction); break;
      default: add_operands(instruction.operands);
    }

    step_.end_read = count_of(body_.all_reads);
    step_.end_write = count_of(body_.all_writes);
    body_.traits |= step_.meaning.traits;
    body_.steps.push_back(step_);
  }

  void add_operands(const std::vector<Operand>& operands) {
    for (std::size_t place = 0; place < operands.size(); ++place) {
      if (place == 0 && writes_first_operand(step_)) {
        write(operands[0]);
      } else {
        read(operands[place], place_of(place), true);
      }
    }
    // No instruction has so many, and the analyses may read each once for every other.
    constexpr std::size_t kMostValues = 512;
    if (body_.all_reads.size() - step_.first_read + body_.all_writes.size() - step_.first_write > kMostValues) {
      body_.all_reads.resize(step_.first_read);
      body_.all_writes.resize(step_.first_write);
      not_understood(step_.instruction->opcode);
    }
    if (step_.meaning.reads_carry)
      body_.all_reads.push_back({.kind = Value::Kind::reg, .place = kLastPlace, .number = carry_});
    if (step_.meaning.writes_carry) body_.all_writes.push_back(carry_);

    const bool has_thread_count = (step_.meaning.role == Role::barrier && operands.size() > 1) ||
                                  (step_.meaning.role == Role::reducing_barrier && operands.size() > 3);
    if (has_thread_count) {
      step_.meaning.role = step_.meaning.role == Role::barrier ? Role::effect : Role::observe;
      step_.meaning.traits |= trait::kNeedsThreadExit;
    }
  }

  void add_branch(const Instruction& instruction) {
    const bool is_indexed = instruction.operation() == "brx";
    if (instruction.operands.size() != (is_indexed ? 2U : 1U)) return not_understood(instruction.opcode);
    if (!is_indexed) return jump_to(instruction.operands[0].text);

    read(instruction.operands[0], 0, true);
    const LocalNames::Name table = names_.find(instruction.operands[1].text);
    const bool is_label = table.kind == NameKind::label && table.index + 1 < function_.body.size();
    const auto* targets = is_label ? std::get_if<Directive>(&function_.body[table.index + 1]) : nullptr;
    // Many branches through one long table would make the work quadratic.
    constexpr std::size_t kMostJumpsPerStatement = 64;
    if (targets == nullptr || body_.jumps.size() > kMostJumpsPerStatement * function_.body.size()) {
      return not_understood(instruction.opcode);
    }
    for (const std::string_view label : names_in(targets->arguments)) jump_to(label);
  }

  void jump_to(std::string_view label) {
    const LocalNames::Name name = names_.find(label);
    if (name.kind != NameKind::label) return not_understood(label.empty() ? step_.instruction->opcode : label);
    body_.jumps.push_back({count_of(body_.steps), name.index});
  }

  /// `call (results), target, (arguments), prototype`, of which only the target is required.
  void add_call(const Instruction& instruction) {
    for (const Operand& operand : instruction.operands) {
      if (operand.kind == Operand::Kind::list && step_.callee == kNone) {
        write(operand);
      } else if (operand.kind == Operand::Kind::list) {
        for (std::size_t place = 0; place < operand.parts.size(); ++place)
          read(operand.parts[place], place_of(place), true);
      } else if (step_.callee == kNone) {
        add_callee(operand);
      }
    }
    if (step_.callee == kNone) {
      step_.meaning.role = Role::unknown;
      not_understood(instruction.opcode);
    }
  }

  void add_callee(const Operand& target) {
    if (names_.find(target.text).kind == NameKind::absent) step_.callee = symbols_.find_function(target.text);
    if (step_.callee == kNone) {
      read(target, kLastPlace, true);
      step_.callee = count_of(symbols_.functions());
      step_.meaning.traits |= trait::kFunctionPointer;
    }
    body_.callees.push_back(step_.callee);
  }

  Index register_named(std::string_view text) {
    const LocalNames::Name name = names_.find(stem_of(text));
    if (name.kind == NameKind::reg) return name.index;
    not_understood(text.empty() ? step_.instruction->opcode : text);
    return carry_;
  }

  void write(const Operand& operand) {
    if (operand.kind != Operand::Kind::name) {
      for (const Operand& part : operand.parts) write(part);
    } else if (operand.text != "_") {
      body_.all_writes.push_back(register_named(operand.text));
    }
  }

  void read(const Operand& operand, std::uint16_t place, bool is_whole) {
    Value value{.is_whole = is_whole && operand.offset == 0 && operand.parts.empty(), .place = place};
    if (operand.kind == Operand::Kind::name) {
      resolve(operand, value);
      body_.all_reads.push_back(value);
    } else if (operand.kind == Operand::Kind::literal) {
      const auto bits = integer_value(operand.text);
      if (bits) value.kind = Value::Kind::integer;
      value.number = bits.value_or(0);
      body_.all_reads.push_back(value);
    }
    for (const Operand& part : operand.parts) read(part, place, false);
  }

  void resolve(const Operand& operand, Value& value) {
    const std::string_view stem = stem_of(operand.text);
    const LocalNames::Name name = names_.find(stem);
    if (name.kind == NameKind::absent) return resolve_outside(operand, value);
    if (name.kind == NameKind::memory) return address_of(*name.variable, value);
    if (name.kind == NameKind::label) return not_understood(operand.text);

    const bool takes_address = step_.meaning.role == Role::compute && name.variable->space == ".param";
    if (takes_address && !function_.is_kernel) {
      // The argument moves to the stack.
      body_.all_reads.push_back(
          {.kind = Value::Kind::address, .place = value.place, .number = static_cast<std::uint64_t>(Space::local)});
    }
    value.kind = Value::Kind::reg;
    value.number = name.index;
    if (takes_address || stem.size() != operand.text.size()) value.is_whole = false;
  }

  void resolve_outside(const Operand& operand, Value& value) {
    if (const Index index = symbols_.find_variable(operand.text); index != kNone) {
      const Variable& variable = *symbols_.variables()[index];
      // Passes give such a variable another address, which `a[i]` would not follow.
      const bool is_indexed = !operand.parts.empty() && space_named(variable.space) != Space::shared;
      if (is_indexed || operand.text.starts_with(kAmbiguousPrefix)) not_understood(operand.text);
      body_.variables.push_back(index);
      body_.traits |= traits_of_symbol(operand.text);
      address_of(variable, value);
    } else if (const Index function = symbols_.find_function(operand.text); function != kNone) {
      body_.addressed_functions.push_back(function);
      body_.traits |= trait::kFunctionPointer;
    } else if (const auto special = special_register(operand.text)) {
      value.kind = Value::Kind::special;
      value.number = static_cast<std::uint64_t>(special->kind);
      body_.traits |= special->traits;
    } else if (operand.text != "_") {
      not_understood(operand.text);
    }
  }

  void address_of(const Variable& variable, Value& value) {
    const Space space = space_named(variable.space);
    value.kind = Value::Kind::address;
    value.number = static_cast<std::uint64_t>(space);
    if (space != Space::shared) return;
    body_.traits |= trait::kSharedMemory;
    if (variable.linkage != ".extern")
      value.array = arrays_.try_emplace(&variable, count_of(arrays_) + 1).first->second;
  }

  const Function& function_;
  const Symbols& symbols_;
  Meanings& meanings_;
  LocalNames names_;
  Index carry_;  ///< The carry flag. It also stands in for registers that were never declared.
  std::unordered_map<const Variable*, Index> arrays_;
  Body body_;
  Step step_;
};

}  // namespace

const Value* Body::operand(const Step& step, std::size_t place) const {
  for (const Value& value : reads(step)) {
    if (value.place == place) return value.is_whole ? &value : nullptr;
  }
  return nullptr;
}

const Value* Body::base_address(const Step& step) const {
  const std::size_t place = step.meaning.role == Role::store ? 0 : 1;
  const std::span<const Value> values = reads(step);
  return !values.empty() && values.front().place == place ? values.data() : nullptr;
}

const Value* Body::copied(const Step& step) const {
  if (step.meaning.arithmetic != Arithmetic::move || writes(step).size() != 1) return nullptr;
  const Operand& target = step.instruction->operands.front();
  const Value* source = operand(step, 1);
  const bool is_plain =
      source != nullptr && target.kind == Operand::Kind::name && !step.instruction->operands[1].negated;
  return is_plain && stem_of(target.text) == target.text ? source : nullptr;
}

bool Body::only_moves(const Step& step) const {
  return copied(step) != nullptr || step.is("cvta") ||
         (step.meaning.arithmetic == Arithmetic::convert && step.instruction->opcode.find("16") == std::string::npos);
}

Body Resolver::resolve(const Function& function) { return BodyBuilder(function, symbols_, meanings_).build(); }

}  // namespace elastic::ptx
