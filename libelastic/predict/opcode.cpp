#include "predict/opcode.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "ptx/instruction_table.h"
#include "ptx/words.h"
#include "support/user_text.h"

namespace elastic::predict {
namespace {

using enum Operation;
using ptx::is_one_of;

constexpr auto kOperations = std::to_array<std::pair<std::string_view, Operation>>(
    {{"mov", copy},     {"cvt", copy},    {"cvta", copy},      {"add", add},          {"sub", subtract},
     {"mul", multiply}, {"div", divide},  {"rem", remainder},  {"mad", multiply_add}, {"min", least},
     {"max", most},     {"neg", negate},  {"abs", magnitude},  {"not", bit_not},      {"and", bit_and},
     {"or", bit_or},    {"xor", bit_xor}, {"shl", shift_left}, {"shr", shift_right},  {"bfe", extract},
     {"bfi", insert},   {"selp", select}, {"setp", compare}});

constexpr auto kRelations = std::to_array<std::pair<std::string_view, Relation>>({{"ne", Relation::unequal},
                                                                                  {"lt", Relation::less},
                                                                                  {"lo", Relation::less},
                                                                                  {"le", Relation::at_most},
                                                                                  {"ls", Relation::at_most},
                                                                                  {"gt", Relation::greater},
                                                                                  {"hi", Relation::greater},
                                                                                  {"ge", Relation::at_least},
                                                                                  {"hs", Relation::at_least}});

template <class Table>
auto look_up(const Table& table, std::string_view name) {
  const auto row = std::ranges::find(table, name, &Table::value_type::first);
  return row == table.end() ? std::nullopt : std::optional(row->second);
}

std::optional<Type> type_named(std::string_view name) {
  using enum Type::Kind;
  if (name == "pred") return Type{predicate, 1};
  if (is_one_of(name, {"f16x2", "bf16x2", "tf32", "s16x2", "u16x2"})) return Type{other, 32};
  if (name == "bf16") return Type{other, 16};
  const std::string_view digits = name.substr(1);
  if (!ptx::starts_with_any(name, {"s", "u", "b", "f"}) || !is_one_of(digits, {"8", "16", "32", "64", "128"})) {
    return std::nullopt;
  }
  const auto bits = static_cast<std::uint32_t>(whole_number(digits).value_or(0));
  return Type{name[0] == 'f' || bits > 64 ? other : name[0] == 's' ? signed_integer : unsigned_integer, bits};
}

Traffic traffic_of(const ptx::Instruction& instruction) {
  using ptx::Role;
  const std::string_view operation = instruction.operation();
  if (is_one_of(operation, {"tex", "tld4"})) return Traffic::texture;
  if (is_one_of(operation, {"suld", "sust", "sured"})) return Traffic::surface;
  if (operation == "wmma" && !instruction.has(".mma")) return Traffic::fragment;
  // A tensor's copy has its size in a map that the host makes.
  if (operation == "cp" && instruction.has(".global") && instruction.has(".shared") && !instruction.has(".tensor")) {
    if (!instruction.has(".bulk")) return Traffic::copy_in;
    const bool ends_in_global = instruction.opcode.find(".global") < instruction.opcode.find(".shared");
    return ends_in_global ? Traffic::bulk_out : Traffic::bulk_in;
  }
  const Role role = ptx::meaning_of(instruction).role;
  return role == Role::load || role == Role::store || role == Role::atomic ? Traffic::plain : Traffic::none;
}

}  // namespace

std::uint64_t Type::extended(std::uint64_t number) const {
  if (bits >= 64) return number;
  const std::uint32_t unused = 64 - bits;
  if (kind != Kind::signed_integer) return number << unused >> unused;
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(number << unused) >> unused);
}

Opcode opcode_of(const ptx::Instruction& instruction) {
  Opcode opcode{.operation = look_up(kOperations, instruction.operation()).value_or(opaque),
                .traffic = traffic_of(instruction),
                .mix = mix_of(instruction),
                .serial_cost = serial_cost_of(instruction)};
  bool has_type = false;
  for (const std::string_view part : split(instruction.opcode, ".")) {
    if (const std::optional<Type> type = type_named(part)) {
      if (!std::exchange(has_type, true)) opcode.result = *type;
      opcode.source = *type;
    }
    if (is_one_of(part, {"v2", "v4", "v8"})) opcode.elements = part[1] - '0';
    opcode.relation = look_up(kRelations, part).value_or(opcode.relation);
  }
  const bool multiplies = opcode.operation == multiply || opcode.operation == multiply_add;
  opcode.takes_high_half = multiplies && instruction.has(".hi");
  if (multiplies && instruction.has(".wide")) opcode.result.bits *= 2;

  const bool is_integer = opcode.result.kind != Type::Kind::other && opcode.source.kind != Type::Kind::other;
  const bool combines = instruction.has(".and") || instruction.has(".or") || instruction.has(".xor");
  if (!is_integer || combines || instruction.has(".sat")) opcode.operation = opaque;
  return opcode;
}

}  // namespace elastic::predict
