#pragma once

#include <string>

#include "sass/decode.h"

// What single instructions are like in PTX, where their modifiers decide that.
namespace elastic::sass {

bool is_atomic(const Instruction& instruction);
/// Whether it is a load, a store or an atomic.
bool is_access(const Instruction& instruction);

/// Whether it matters to the analyses only through its results.
bool only_computes(const Instruction& instruction);

/// Whether it is a load that must see what other threads have written meanwhile.
bool is_fresh(const Instruction& instruction);

/// Whether it is a load of memory that may be global, and that the compiler does not know to stay unchanged.
bool may_see_other_blocks(const Instruction& instruction);

/// The opcode of a load, store, atomic or plain instruction.
std::string opcode_like(const Instruction& instruction);

/// Whether the uniform part of an access's address only describes the memory, and is not added to it.
bool has_descriptor(const Instruction& access);

/// Whether a barrier is for only some of the block's threads, or lets them go on at once.
bool is_partial(const Instruction& barrier);

}  // namespace elastic::sass
