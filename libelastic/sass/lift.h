#pragma once

#include <span>
#include <string_view>

#include "ptx/syntax.h"
#include "sass/routines.h"

namespace elastic::sass {

/// PTX with the code's control flow, dependences, memory accesses and synchronisation, for the analyses of ptx/ to
/// read. It computes nothing useful, and no assembler would take it. The kernel is the last function,
/// and without routines it is empty.
ptx::Module lift(const Decoder& decoder, std::span<const Instruction> code, const Routines& routines,
                 std::string_view name);

}  // namespace elastic::sass
