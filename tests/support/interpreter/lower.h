#pragma once

#include "ptx/syntax.h"
#include "tests/support/interpreter/program.h"

namespace elastic::interpreter {

/// Resolves a function's names. An instruction that is not understood fails only when a thread reaches it.
Routine lower(const ptx::Function& function, Program& program, Memory& memory);

}  // namespace elastic::interpreter
