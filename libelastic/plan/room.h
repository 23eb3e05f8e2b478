#pragma once

#include <span>

#include "plan/search.h"

namespace elastic::plan {

/// The search for a contest with guests: the shares under which they wait least, at little cost to the tenants.
Step search_room(const Contest& contest, std::span<const Trial> trials);

}  // namespace elastic::plan
