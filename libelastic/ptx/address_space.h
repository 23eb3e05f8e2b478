#pragma once

#include "ptx/body.h"
#include "ptx/control_flow.h"

namespace elastic::ptx {

/// The memory that a load, store or atomic reaches. A generic address is followed back to its `cvta` where it can be.
Space space_reached(const Body& body, const ControlFlow& flow, const Step& access);
/// The same for any instruction, given the base of its address or null.
Space space_reached(const Body& body, const ControlFlow& flow, const Step& access, const Value* base);

}  // namespace elastic::ptx
