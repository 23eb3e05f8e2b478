#pragma once

#include <cstdint>

#include "tests/property/case.h"

namespace elastic::property {

/// A valid kernel whose results do not depend on the order in which threads run. Its threads may return at any point,
/// so some kernels need real thread exit. The grid is small, and any other is as good.
Case generate(std::uint64_t seed, std::uint32_t architecture);

/// A small kernel in which threads return on a condition made of their ids, and the others then vote. Whether whole
/// warps return together depends on the arithmetic and on the block's shape.
Case generate_guarded_vote(std::uint64_t seed);

}  // namespace elastic::property
