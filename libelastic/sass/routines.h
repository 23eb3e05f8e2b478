#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "sass/cubin.h"
#include "sass/decode.h"

namespace elastic::sass {

/// A run of instructions that is entered only at its first.
struct Block {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
  std::vector<std::uint32_t> targets;  ///< Of the jump that ends it, as blocks.
  bool goes_on = false;                ///< To the next block.
};

/// The kernel, or a function within its code.
struct Routine {
  std::vector<Block> blocks;  ///< By address.
  std::uint32_t entry = 0;    ///< Among them.
};

/// A kernel's control flow.
struct Routines {
  std::vector<Routine> all;                       ///< Each after those that it calls, so the kernel is last.
  std::map<std::uint32_t, std::uint32_t> called;  ///< From each call's instruction.
};

/// Fails for recursion, and for a jump whose targets are not known. A system call that does not return is a dead end.
Result<Routines> find_routines(const Kernel& kernel, std::span<const Instruction> code, bool system_calls_return);

}  // namespace elastic::sass
