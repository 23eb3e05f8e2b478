#pragma once

#include <algorithm>

#include "ptx/body.h"

namespace elastic::predict {

/// What comes first inside the brackets of that operand, or null.
inline const ptx::Operand* inside_address(const ptx::Step& step, std::size_t place) {
  const std::vector<ptx::Operand>& operands = step.instruction->operands;
  const bool is_address = place < operands.size() && operands[place].kind == ptx::Operand::Kind::address;
  return is_address && !operands[place].parts.empty() ? operands[place].parts.data() : nullptr;
}

/// The values that make up that operand.
inline std::span<const ptx::Value> values_at(const ptx::Body& body, const ptx::Step& step, std::size_t place) {
  const std::span<const ptx::Value> values = body.reads(step);
  const auto first = std::ranges::find(values, place, &ptx::Value::place);
  return {first, std::find_if(first, values.end(), [&](const ptx::Value& value) { return value.place != place; })};
}

inline const ptx::Value* first_value(const ptx::Body& body, const ptx::Step& step, std::size_t place) {
  const std::span<const ptx::Value> values = values_at(body, step, place);
  return values.empty() ? nullptr : values.data();
}

}  // namespace elastic::predict
