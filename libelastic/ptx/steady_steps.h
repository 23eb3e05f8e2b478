#pragma once

#include <vector>

#include "ptx/body.h"
#include "ptx/control_flow.h"
#include "ptx/loop_nest.h"

namespace elastic::ptx {

/// By step: whether it lies in one of these loops and works on nothing that this loop advances, such as a counter, a
/// sum or a moving pointer. Loading and testing a flag is steady; comparing a counter with a bound that is loaded anew
/// is not. What starts afresh within the loop is steady too, as the index of a scan over all flags is.
std::vector<bool> find_steady_steps(const Body& body, const ControlFlow& flow, const Loops& loops);

}  // namespace elastic::ptx
