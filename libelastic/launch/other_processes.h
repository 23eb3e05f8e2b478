#pragma once

#include "registry/context.h"
#include "support/options.h"

namespace elastic::launch {

/// Tells the other processes on the GPU of a launch, and returns whether one of them has lately made one. Once for each
/// tick of the coarse clock is enough. A context's first call opens its board.
bool meets_other_process(const Options& options, registry::Context& context, registry::Clock::time_point now);

}  // namespace elastic::launch
