#pragma once

#include "ptx/body.h"
#include "ptx/control_flow.h"
#include "ptx/uniformity.h"

namespace elastic::ptx {

/// What could make a lane in a warp operation's mask miss it. Less than cause::kThread only if the mask comes from an
/// `activemask`, ballot or match, and the lanes that it names stay together. The body's registers must be split.
Causes causes_of_missing_lanes(const Body& body, const ControlFlow& flow, const Uniformity& uniformity,
                               const Step& operation);

}  // namespace elastic::ptx
