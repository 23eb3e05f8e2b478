#include "tests/support/interpreter/program.h"

#include <algorithm>
#include <cctype>

#include "support/text.h"
#include "tests/support/interpreter/decode.h"
#include "tests/support/interpreter/lower.h"
#include "tests/support/interpreter/outcome.h"

namespace elastic::interpreter {
namespace {

std::vector<std::string> elements_of(std::string_view initializer) {
  std::vector<std::string> elements;
  if (!initializer.empty()) elements.emplace_back();
  for (const char c : initializer) {
    if (c == ',') {
      elements.emplace_back();
    } else if (c != '{' && c != '}' && std::isspace(static_cast<unsigned char>(c)) == 0) {
      elements.back() += c;
    }
  }
  return elements;
}

}  // namespace

Type type_of(const ptx::Variable& variable) {
  return decode_type(std::string_view(variable.type).substr(1)).value_or(Type{'b', 64});
}

std::uint64_t alignment_of(const ptx::Variable& variable) {
  return std::max({variable.alignment, type_of(variable).bytes() * variable.lanes, 1U});
}

Program::Program(const ptx::Module& module, Memory& memory) {
  for (const ptx::Item& item : module.items) {
    if (const auto* variable = std::get_if<ptx::Variable>(&item)) {
      symbols_[variable->name] = place(*variable, memory);
    } else if (const auto* function = std::get_if<ptx::Function>(&item); function && !find_routine(function->name)) {
      routines_.push_back({.name = function->name});
    }
  }
  for (const ptx::Item& item : module.items) {
    const auto* function = std::get_if<ptx::Function>(&item);
    if (function && function->is_defined) {
      *std::ranges::find(routines_, function->name, &Routine::name) = lower(*function, *this, memory);
    }
  }
}

std::uint64_t Program::address_of(std::string_view variable) const {
  const Symbol* symbol = find_symbol(variable);
  if (!symbol) throw Outcome{Ending::unknown, concat("no variable ", variable)};
  return symbol->space == Space::constant ? constant_to_global(symbol->address.number) : symbol->address.number;
}

std::uint64_t Program::constant_to_global(std::uint64_t address) const {
  const std::uint64_t index = address / kConstantSpacing - 1;
  if (index >= constants_.size()) throw Outcome{Ending::bad_access, concat(address, " is no constant's address")};
  return constants_[index] + address % kConstantSpacing;
}

const Routine* Program::find_routine(std::string_view name) const {
  const auto found = std::ranges::find(routines_, name, &Routine::name);
  return found == routines_.end() ? nullptr : &*found;
}

const Symbol* Program::find_symbol(std::string_view name) const {
  const auto found = symbols_.find(name);
  return found == symbols_.end() ? nullptr : &found->second;
}

Symbol Program::place(const ptx::Variable& variable, Memory& memory) {
  if (variable.space == ".shared") {
    if (variable.bytes() == 0) return {Space::shared, {.kind = Value::Kind::dynamic_shared}};
    const std::uint64_t offset = round_up(shared_bytes_, alignment_of(variable));
    shared_bytes_ = offset + variable.bytes();
    return {Space::shared, {.number = kSharedStart + offset}};
  }
  const Bytes bytes = initial_bytes(variable);
  const std::uint64_t address = memory.allocate(bytes.size());
  std::ranges::copy(bytes, memory.at(address, bytes.size()).begin());
  if (variable.space != ".const") return {Space::global, {.number = address}};
  constants_.push_back(address);
  return {Space::constant, {.number = constants_.size() * kConstantSpacing}};
}

Bytes Program::initial_bytes(const ptx::Variable& variable) const {
  const Type type = type_of(variable);
  Bytes bytes;
  for (const std::string& element : elements_of(variable.initializer)) {
    const Bytes value = bytes_of(initial_value(element, type));
    bytes.insert(bytes.end(), value.begin(), value.begin() + type.bytes());
  }
  bytes.resize(std::max<std::size_t>(bytes.size(), variable.bytes()));
  return bytes;
}

std::uint64_t Program::initial_value(const std::string& text, Type type) const {
  if (text.find_first_of("-0123456789") == 0) return decode_literal(text, type);
  constexpr std::string_view kGeneric = "generic(";
  const std::size_t start = text.starts_with(kGeneric) ? kGeneric.size() : 0;
  const Symbol* symbol = find_symbol(text.substr(start, text.find_first_of(")+") - start));
  if (!symbol) return 0;  // A function, which nothing here can call by address.
  const std::size_t plus = text.find('+');
  const std::uint64_t offset = plus == std::string::npos ? 0 : decode_literal(text.substr(plus + 1), type);
  return symbol->address.number + offset + (start == 0 ? 0 : window_of(symbol->space));
}

}  // namespace elastic::interpreter
