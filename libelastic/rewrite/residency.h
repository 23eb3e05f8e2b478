#pragma once

#include "ptx/analysis.h"

namespace elastic::rewrite {

/// Whether a kernel without races could notice that more of its blocks are resident than the occupancy API promised,
/// as one does that takes scratch space from a pool of that size.
bool can_count_resident_blocks(const ptx::KernelFacts& facts);

}  // namespace elastic::rewrite
