#pragma once

#include "ptx/call_graph.h"
#include "ptx/control_flow.h"

namespace elastic::ptx {

/// Finds the arrays in which a kernel's block keeps state from one round of a loop to the next. All writes to one are
/// to the part that `%ctaid.x` chooses, so in a grid of one dimension no other block writes there. Sets `Step::is_own`
/// for the accesses to that part, and returns whether there are any.
bool mark_own_accesses(const CallGraph& calls, Body& body, const ControlFlow& flow);

}  // namespace elastic::ptx
