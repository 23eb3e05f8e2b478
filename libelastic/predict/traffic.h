#pragma once

#include <cstdint>

#include "ptx/syntax.h"

namespace elastic::predict {

/// How an instruction names the memory that it reads or writes.
enum class Traffic : std::uint8_t {
  none,
  plain,     ///< By an address and a type.
  texture,   ///< By coordinates, in a format that the PTX does not show.
  surface,   ///< By coordinates and a type.
  copy_in,   ///< A few bytes, from global to shared memory.
  bulk_in,   ///< The same, of any size.
  bulk_out,  ///< From shared to global memory.
  fragment,  ///< A warp's matrix, by an address and a stride.
};

Traffic traffic_of(const ptx::Instruction& instruction);

}  // namespace elastic::predict
