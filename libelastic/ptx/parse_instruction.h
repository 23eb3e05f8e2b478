#pragma once

#include "ptx/lexer.h"
#include "ptx/syntax.h"

namespace elastic::ptx {

/// Reads what follows an instruction's opcode, up to and including its semicolon.
void parse_operands(Lexer& lexer, Instruction& instruction);

}  // namespace elastic::ptx
