#include "ptx/local_names.h"

#include <charconv>
#include <utility>

namespace elastic::ptx {
namespace {

using Kind = LocalNames::Name::Kind;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Labels are known in their whole scope, also before their place.
Graph labels_by_scope(const std::vector<Statement>& body) {
  std::vector<Edge> labels;
  std::vector<Index> open = {0};
  Index scopes = 1;
  for (Index place = 0; place < body.size(); ++place) {
    if (std::holds_alternative<Label>(body[place])) labels.push_back({open.back(), place});
    if (std::holds_alternative<ScopeBegin>(body[place])) open.push_back(scopes++);
    if (std::holds_alternative<ScopeEnd>(body[place]) && open.size() > 1) open.pop_back();
  }
  return {scopes, labels};
}

}  // namespace

LocalNames::LocalNames(const Function& function) : function_(function), labels_(labels_by_scope(function.body)) {
  for (const Variable& result : function.results) declare(result);
  for (const Variable& parameter : function.parameters) declare(parameter);
  open_scope();
}

void LocalNames::pass(const Statement& statement) {
  if (const auto* variable = std::get_if<Variable>(&statement)) {
    declare(*variable);
  } else if (std::holds_alternative<ScopeBegin>(statement)) {
    open_scope();
  } else if (std::holds_alternative<ScopeEnd>(statement) && scope_starts_.size() > 1) {
    for (; declarations_.size() > scope_starts_.back(); declarations_.pop_back()) {
      *declarations_.back().entry = declarations_.back().hidden;
    }
    scope_starts_.pop_back();
  }
}

LocalNames::Name LocalNames::find(std::string_view name) {
  const auto single = singles_.find(name);
  const Index found = single == singles_.end() ? kNone : single->second;

  // A range's stem may itself end in digits, so the longest number is only the first guess.
  constexpr std::size_t kMostDigits = 10;
  std::size_t digits = 0;
  while (digits + 1 < name.size() && digits < kMostDigits && is_digit(name[name.size() - 1 - digits])) ++digits;
  for (; digits > 0; --digits) {
    std::uint64_t number = 0;
    std::from_chars(name.data() + name.size() - digits, name.data() + name.size(), number);
    const Index range = find_range(name.substr(0, name.size() - digits), number);
    if (range != kNone && (found == kNone || range > found)) return member_of(range, number);
  }
  return found == kNone ? Name{} : declarations_[found].name;
}

void LocalNames::open_scope() {
  scope_starts_.push_back(count_of(declarations_));
  for (const Index place : labels_[scopes_opened_++]) {
    declare(singles_, std::get<Label>(function_.body[place]).name, {Kind::label, place});
  }
}

void LocalNames::declare(Table& table, std::string_view text, Name name) {
  Index& entry = table.try_emplace(text, kNone).first->second;
  Index hidden = std::exchange(entry, count_of(declarations_));
  // A repeat in one scope replaces the first, so that no chain is longer than the nesting.
  if (hidden != kNone && !scope_starts_.empty() && hidden >= scope_starts_.back())
    hidden = declarations_[hidden].hidden;
  declarations_.push_back({name, &entry, hidden});
}

void LocalNames::declare(const Variable& variable) {
  Name name{variable.space == ".reg" || variable.space == ".param" ? Kind::reg : Kind::memory, kNone, &variable};
  // A range that is out of proportion to the body is numbered as it is used.
  const bool is_dense = std::uint64_t{registers_} + variable.range <= 8 * function_.body.size() + 256;
  if (name.kind == Kind::reg && (variable.range == 0 || is_dense)) {
    name.index = registers_;
    registers_ += variable.range == 0 ? 1 : variable.range;
  }
  declare(variable.range == 0 ? singles_ : ranges_, variable.name, name);
}

Index LocalNames::find_range(std::string_view stem, std::uint64_t number) const {
  const auto entry = ranges_.find(stem);
  Index range = entry == ranges_.end() ? kNone : entry->second;
  while (range != kNone && number >= declarations_[range].name.variable->range) range = declarations_[range].hidden;
  return range;
}

LocalNames::Name LocalNames::member_of(Index range, std::uint64_t number) {
  Name name = declarations_[range].name;
  if (name.kind != Kind::reg) return name;
  if (name.index != kNone) {
    name.index += static_cast<Index>(number);
  } else {
    const auto [entry, is_new] = sparse_registers_[name.variable].try_emplace(number, registers_);
    if (is_new) ++registers_;
    name.index = entry->second;
  }
  return name;
}

}  // namespace elastic::ptx
