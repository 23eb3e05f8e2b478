#pragma once

#include <optional>

#include "ptx/body.h"
#include "ptx/control_flow.h"

namespace elastic::ptx {

/// The body in static single assignment form: each write gets a register of its own. Where several may reach a block,
/// it starts with a move from each of them into one more register. Gives nothing if that would outgrow the body.
std::optional<Body> split_registers(const Body& body, const ControlFlow& flow);

}  // namespace elastic::ptx
