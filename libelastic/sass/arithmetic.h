#pragma once

#include <string_view>
#include <vector>

#include "sass/decode.h"

namespace elastic::sass {

/// A PTX operation. It takes the result of the one before as its first operand.
struct Arithmetic {
  std::string_view opcode;
  std::vector<Operand> operands;
};

/// What gives the first register of an instruction's first result, in the integer operations that the analyses see
/// through. Empty if it is anything else.
std::vector<Arithmetic> arithmetic_of(const Instruction& instruction);

/// Whether it compares the upper halves of two long integers, for being equal or not.
bool ends_long_equality(const Instruction& instruction);
bool tests_for_equal(const Instruction& comparison);

}  // namespace elastic::sass
