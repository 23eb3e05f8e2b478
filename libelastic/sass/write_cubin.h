#pragma once

#include <cstddef>
#include <string>

#include "sass/cubin.h"

namespace elastic::sass {

struct Written {
  std::string bytes;
  std::size_t addresses_at = 0;  ///< Where the bank of addresses lies in them.
};

/// A cubin with only this kernel of the original. It has none of the variables in global memory: their places in the
/// bank of addresses hold just the offsets that are to be added to them.
Written write_cubin(const Cubin& original, const Kernel& kernel, bool with_constant_variables);

}  // namespace elastic::sass
