#pragma once

#include "launch/mechanisms/order.h"
#include "measure/occupancy.h"
#include "registry/registry.h"

// What a rewritten block may take of an SM, compared with the original.
namespace elastic::launch {

/// Why the order must not run in a form with this occupancy.
Reason refusal_of_occupancy(const Order& order, const measure::Occupancy& rewritten);

/// Before a launch of a kernel that is not known to be harmless. If it would crowd forms that may be queued, the
/// launch comes after them. `queue` is as in Leftovers::Launch.
void note_leftovers(registry::Registry& registry, registry::Kernel& kernel, const registry::Shape& shape,
                    std::uint64_t queue, CUstream stream);

}  // namespace elastic::launch
