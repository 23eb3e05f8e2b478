#pragma once

#include <optional>
#include <string_view>

#include "tests/support/interpreter/code.h"

// The meaning of single words of PTX. What is not modelled throws an Outcome.
namespace elastic::interpreter {

/// An Op without operands.
Op decode_opcode(std::string_view opcode);

/// `word` is as in "u32".
std::optional<Type> decode_type(std::string_view word);

/// The bits of a number where an instruction or a variable wants `type`.
std::uint64_t decode_literal(std::string_view text, Type type);

std::optional<Value> decode_special(std::string_view name);

}  // namespace elastic::interpreter
