#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "sass/cubin.h"
#include "sass/decode.h"

namespace elastic::sass {

/// The places in a bank of constants that code reads.
struct BankReads {
  std::set<std::uint64_t> offsets;
  std::size_t indexed = 0;  ///< How many reads take their place from a register.
};

/// What one pass over a kernel's instructions shows.
struct Survey {
  std::vector<Instruction> code;
  std::string unknown;  ///< The first thing that is not understood. The rest then means nothing.

  /// It may wait, meet other threads, or hold state beyond its registers, so its control flow matters.
  bool needs_analysis = false;
  bool blocks_interfere = false;  ///< Through shared memory or a barrier.
  bool copies_asynchronously = false;
  bool moves_convergence = false;
  bool calls_through_pointer = false;      ///< A function within its own code.
  std::uint32_t convergence_barriers = 0;  ///< A bit for each.
  std::uint64_t uniform_registers = 0;     ///< The same.
  std::uint32_t ids = 0;                   ///< The same, for the block's x, y and z.
  std::vector<std::uint32_t> system_calls;
  BankReads addresses;
  BankReads variables;
};

Survey survey(const Decoder& decoder, const Kernel& kernel);

}  // namespace elastic::sass
