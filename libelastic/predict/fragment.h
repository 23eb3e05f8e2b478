#pragma once

#include <cstdint>
#include <optional>

#include "ptx/syntax.h"

namespace elastic::predict {

/// The matrix that a warp moves with `wmma.load` or `wmma.store`. Which lane gets what is not specified, and does not
/// change what the warp touches, so each is taken to move a run of elements.
struct Fragment {
  std::uint32_t lines = 0;          ///< Rows or columns, whichever lie in one piece.
  std::uint32_t line_elements = 0;  ///< Also the stride, unless the instruction gives one.
  std::uint32_t element_bits = 0;

  std::uint32_t bytes_per_lane() const;
  /// `stride` is in elements, from one line to the next.
  std::uint64_t offset_of(std::size_t lane, std::uint64_t stride) const;
};

/// Empty if its shape or type is not known.
std::optional<Fragment> fragment_of(const ptx::Instruction& instruction);

}  // namespace elastic::predict
