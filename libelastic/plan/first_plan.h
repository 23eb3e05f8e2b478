#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "plan/division.h"

namespace elastic::plan {

/// One of two tenants has this part of every SM, at high priority, and the other's own launches take the rest. Empty if
/// that cannot be done.
std::optional<Division> beside_native(const Group& group, std::size_t tenant, double part);

/// Up to two divisions of that kind, the likelier to win first. On the data set of docs/internals/prediction.md this
/// rule does as well as the models, which need a calibrated device.
std::vector<Division> likeliest_divisions(const Group& group);

}  // namespace elastic::plan
