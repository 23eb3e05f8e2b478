#pragma once

#include "ptx/analysis.h"
#include "ptx/call_graph.h"

namespace elastic::ptx {

/// Whether a loop of this routine may wait for another block: it polls memory that may be global, and whether it polls
/// again depends on what it read. A read before the loop cannot change while the loop runs, and does not count.
/// Loops inside its callees are theirs to answer for.
bool may_wait(CallGraph& calls, Index routine, Reloads reloads);

}  // namespace elastic::ptx
