#pragma once

#include "launch/gate/call.h"
#include "registry/kernel.h"
#include "registry/stream.h"

namespace elastic::launch {

/// False if a launch could overtake blocks that a kernel waits for.
bool may_raise(const registry::Context& context);

/// Why this launch cannot get a higher priority.
Reason refusal_to_raise(const registry::Kernel& kernel, const Call& call);

}  // namespace elastic::launch
