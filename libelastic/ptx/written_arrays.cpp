#include "ptx/written_arrays.h"

#include <unordered_map>

#include "support/text.h"

namespace elastic::ptx {
namespace {

// Pointers that were themselves loaded, or passed to a callee, cannot be told apart; nor can the module's variables.
constexpr std::uint32_t kIndirect = 1;
constexpr std::uint32_t kVariable = 2;
constexpr int kParameterBits = 30;

bool may_be_global(const Step& step) {
  return step.meaning.space == Space::global || step.meaning.space == Space::generic;
}

bool is_global_variable(const Value& value) {
  return value.kind == Value::Kind::address && static_cast<Space>(value.number) == Space::global;
}

/// Whether a pointer can come out of the step as it went in at that place, give or take an offset.
bool passes_pointer(const Step& step, std::size_t place) {
  switch (step.meaning.arithmetic) {
    case Arithmetic::multiply:
    case Arithmetic::divide:
    case Arithmetic::shift_left:
    case Arithmetic::shift_right:
    case Arithmetic::compare: return false;
    case Arithmetic::multiply_add: return place == 3;
    default: return step.meaning.role == Role::compute;
  }
}

}  // namespace

WrittenArrays::WrittenArrays(const CallGraph& calls, const Body& body)
    : calls_(calls), body_(body), roots_(body.registers) {
  for (const Index parameter : body.parameters) roots_[parameter] = kIndirect;
  std::unordered_map<std::string, std::size_t> parameters;
  std::vector<Edge> edges;
  for (const Step& step : body.steps) {
    Roots own = 0;
    if (step.meaning.role == Role::load && step.instruction->opcode.ends_with("64")) {
      own = kIndirect;
      if (step.meaning.space == Space::parameter && body.parameters.empty() &&
          !step.instruction->operands.back().parts.empty()) {
        const Operand& place = step.instruction->operands.back().parts.front();
        own = 4U << parameters.emplace(concat(place.text, '+', place.offset), parameters.size()).first->second %
                        kParameterBits;
      }
    }
    for (const Index reg : body.writes(step)) {
      roots_[reg] |= own;
      for (const Value& value : body.reads(step)) {
        if (!passes_pointer(step, value.place)) continue;
        if (value.is_register()) edges.push_back({value.reg(), reg});
        if (is_global_variable(value)) roots_[reg] |= kVariable;
      }
    }
  }
  spread(Graph(body.registers, edges), roots_);
  for (const Step& step : body.steps) {
    const bool writes = step.meaning.role == Role::store || step.meaning.role == Role::atomic;
    if (writes && may_be_global(step)) written_ |= roots_read_by(step);
  }
}

WrittenArrays::Roots WrittenArrays::roots_read_by(const Step& step) const {
  // The address comes before any value to be stored.
  const std::span<const Value> values = body_.reads(step);
  if (values.empty()) return 0;
  if (values.front().is_register()) return roots_[values.front().reg()];
  return is_global_variable(values.front()) ? kVariable : 0;
}

bool WrittenArrays::may_write_array_of(const Step& step, const Step& access) const {
  if (step.meaning.role == Role::call) return (calls_.traits_of(step) & trait::kWritesGlobal) != 0;
  const bool writes = step.meaning.role == Role::store || step.meaning.role == Role::atomic;
  return writes && may_be_global(step) && (roots_read_by(step) & (roots_read_by(access) | kIndirect)) != 0;
}

bool WrittenArrays::are_read_by(const Step& step) const {
  return step.meaning.role == Role::load && step.has(trait::kReadsGlobal) && (roots_read_by(step) & written_) != 0;
}

}  // namespace elastic::ptx
