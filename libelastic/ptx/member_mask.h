#pragma once

#include "ptx/body.h"
#include "ptx/control_flow.h"

namespace elastic::ptx {

/// Whether every lane in a warp operation's mask is sure to come to it: the mask is an `activemask`, ballot or match,
/// and nothing but the balloted condition stands between that and the operation.
bool names_only_present_lanes(const Body& body, const ControlFlow& flow, const Step& operation);

}  // namespace elastic::ptx
