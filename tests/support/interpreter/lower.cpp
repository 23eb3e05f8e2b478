#include "tests/support/interpreter/lower.h"

#include <algorithm>
#include <sstream>

#include "support/text.h"
#include "tests/support/interpreter/decode.h"
#include "tests/support/interpreter/outcome.h"

namespace elastic::interpreter {
namespace {

using Kind = ptx::Operand::Kind;

struct Scope {
  std::map<std::string, Symbol> symbols;  ///< Registers too, which have no space.
  std::map<std::string, std::uint32_t> labels;
  std::map<std::string, std::string> branch_tables;
};

bool has_output(const Op& op) {
  using enum Action;
  if (op.action == atom) return op.text.starts_with("atom");
  if (op.action == barrier) return op.combine != unknown;
  return op.action <= setp || op.action == ld || op.action >= shfl;
}

class Lowering {
 public:
  Lowering(Program& program, Memory& memory) : program_(program), memory_(memory) {}

  Routine run(const ptx::Function& function) {
    routine_ = {.name = function.name, .is_kernel = function.is_kernel};
    collect_labels(function.body);
    open_ = {0};
    for (const ptx::Variable& result : function.results) routine_.results.push_back(declare(result));
    for (const ptx::Variable& parameter : function.parameters) {
      routine_.parameters.push_back(function.is_kernel ? declare_kernel_parameter(parameter) : declare(parameter));
    }
    std::size_t scopes = 0;
    for (const ptx::Statement& statement : function.body) {
      if (const auto* instruction = std::get_if<ptx::Instruction>(&statement)) add(*instruction);
      if (const auto* variable = std::get_if<ptx::Variable>(&statement)) declare(*variable);
      if (std::holds_alternative<ptx::ScopeBegin>(statement)) open_.push_back(++scopes);
      if (std::holds_alternative<ptx::ScopeEnd>(statement)) open_.pop_back();
    }
    routine_.ops.push_back(decode_opcode("ret"));
    return std::move(routine_);
  }

 private:
  // A label is in force from the start of its scope.
  void collect_labels(const std::vector<ptx::Statement>& body) {
    scopes_.resize(1);
    open_ = {0};
    std::uint32_t position = 0;
    std::string last_label;
    for (const ptx::Statement& statement : body) {
      if (const auto* label = std::get_if<ptx::Label>(&statement)) {
        innermost().labels[last_label = label->name] = position;
      } else if (const auto* directive = std::get_if<ptx::Directive>(&statement)) {
        if (directive->name == ".branchtargets") innermost().branch_tables[last_label] = directive->arguments;
      } else if (std::holds_alternative<ptx::Instruction>(statement)) {
        ++position;
      } else if (std::holds_alternative<ptx::ScopeBegin>(statement)) {
        open_.push_back(scopes_.size());
        scopes_.emplace_back();
      } else if (std::holds_alternative<ptx::ScopeEnd>(statement)) {
        open_.pop_back();
      }
    }
  }

  Scope& innermost() { return scopes_[open_.back()]; }

  template <class T>
  const T* find(std::map<std::string, T> Scope::*names, const std::string& name) const {
    for (auto scope = open_.rbegin(); scope != open_.rend(); ++scope) {
      const auto& known = scopes_[*scope].*names;
      if (const auto found = known.find(name); found != known.end()) return &found->second;
    }
    return nullptr;
  }

  Value declare_kernel_parameter(const ptx::Variable& parameter) {
    const std::uint64_t offset = round_up(parameter_bytes_, alignment_of(parameter));
    parameter_bytes_ = offset + parameter.bytes();
    const Value address{.index = static_cast<std::uint32_t>(parameter.bytes()), .number = kParamStart + offset};
    innermost().symbols[parameter.name] = {Space::param, address};
    return address;
  }

  Value declare(const ptx::Variable& variable) {
    if (variable.space == ".reg") return declare_registers(variable);
    Symbol& symbol = innermost().symbols[variable.name];
    if (variable.space == ".local" || variable.space == ".param") {
      const auto bytes = static_cast<std::uint32_t>(variable.bytes());
      symbol = {Space::local, {.kind = Value::Kind::frame_address, .index = bytes, .number = routine_.frame_bytes}};
      routine_.frame_bytes += round_up(bytes, 16);
    } else {
      symbol = program_.place(variable, memory_);
    }
    return symbol.address;
  }

  Value declare_registers(const ptx::Variable& variable) {
    Value value{.kind = Value::Kind::reg, .mask = low_bits(type_of(variable).bits)};
    for (std::uint32_t number = 0; number < std::max(variable.range, 1U); ++number) {
      const std::string name = variable.range == 0 ? variable.name : concat(variable.name, number);
      for (std::uint32_t lane = 0; lane < variable.lanes; ++lane) {
        value.index = routine_.registers++;
        innermost().symbols[variable.lanes == 1 ? name : concat(name, '.', "xyzw"[lane])] = {Space::generic, value};
      }
    }
    return value;
  }

  Value resolve(const std::string& name, bool as_generic = false) const {
    if (name == "_") return {.kind = Value::Kind::sink};
    const Symbol* symbol = find(&Scope::symbols, name);
    if (!symbol) symbol = program_.find_symbol(name);
    if (symbol) {
      Value value = symbol->address;
      if (as_generic) value.number += window_of(symbol->space);
      return value;
    }
    if (const auto special = decode_special(name)) return *special;
    throw Outcome{Ending::unknown, concat("unknown name ", name)};
  }

  void append(std::vector<Value>& values, const ptx::Operand& operand, const Op& op, bool as_generic = false) const {
    if (operand.kind == Kind::literal) {
      values.push_back({.number = decode_literal(operand.text, op.source_type) + operand.offset});
    } else if (operand.kind != Kind::name) {
      const bool generic = operand.kind == Kind::address && op.space == Space::generic;
      for (const ptx::Operand& part : operand.parts) append(values, part, op, generic);
      if (operand.kind == Kind::address) values.back().number += operand.offset;
    } else if (is_whole_vector(operand.text)) {
      const int lanes = op.text.find(".v2") != std::string::npos ? 2 : 4;
      for (int lane = 0; lane < lanes; ++lane) values.push_back(resolve(concat(operand.text, '.', "xyzw"[lane])));
    } else {
      values.push_back(resolve(operand.text, as_generic));
      values.back().number += operand.offset;
      values.back().negated = operand.negated;
    }
  }

  bool is_whole_vector(const std::string& name) const {
    const auto special = decode_special(name);
    if (!special || special->kind != Value::Kind::special) return find(&Scope::symbols, name + ".x") != nullptr;
    return special->index <= static_cast<std::uint32_t>(Special::cluster_nctaid) && name.find('.') == std::string::npos;
  }

  void add_targets(Op& op, const std::string& name) const {
    const std::string* table = find(&Scope::branch_tables, name);
    std::istringstream labels(table ? *table : name);
    for (std::string label; std::getline(labels, label, ',');) {
      std::erase_if(label, [](char c) { return c <= ' '; });
      const std::uint32_t* position = find(&Scope::labels, label);
      if (!position) throw Outcome{Ending::unknown, concat("unknown label ", label)};
      op.targets.push_back(*position);
    }
  }

  void add_call_operands(Op& op, const std::vector<ptx::Operand>& operands) const {
    for (const ptx::Operand& operand : operands) {
      if (operand.kind == Kind::list) {
        append(op.targets.empty() ? op.outputs : op.inputs, operand, op);
      } else if (const Routine* callee = program_.find_routine(operand.text)) {
        op.targets.push_back(static_cast<std::uint32_t>(callee - program_.routines().data()));
      } else {
        throw Outcome{Ending::unknown, concat("unknown callee ", operand.text)};
      }
    }
  }

  Op translate(const ptx::Instruction& instruction) const {
    Op op = decode_opcode(instruction.opcode);
    const std::vector<ptx::Operand>& operands = instruction.operands;
    if (op.action == Action::call) {
      add_call_operands(op, operands);
    } else if (op.action == Action::bra || op.action == Action::brx) {
      if (op.action == Action::brx) append(op.inputs, operands.front(), op);
      add_targets(op, operands.back().text);
    } else {
      for (const ptx::Operand& operand : operands) {
        append(&operand == &operands.front() && has_output(op) ? op.outputs : op.inputs, operand, op);
      }
    }
    if (!instruction.guard.empty()) {
      op.guard = resolve(instruction.guard);
      op.guard.negated = instruction.guard_negated;
    }
    return op;
  }

  void add(const ptx::Instruction& instruction) {
    try {
      routine_.ops.push_back(translate(instruction));
    } catch (const Outcome& outcome) {
      routine_.ops.push_back({.text = concat(instruction.opcode, " (", outcome.message, ")")});
    }
  }

  Program& program_;
  Memory& memory_;
  Routine routine_;
  std::vector<Scope> scopes_;
  std::vector<std::size_t> open_;
  std::uint64_t parameter_bytes_ = 0;
};

}  // namespace

Routine lower(const ptx::Function& function, Program& program, Memory& memory) {
  return Lowering(program, memory).run(function);
}

}  // namespace elastic::interpreter
