#pragma once

#include <span>

#include "plan/search.h"

namespace elastic::plan {

/// All of the GPU but the few SMs that standing room may leave empty.
device::Share all_but_a_few_sms(std::uint32_t gpu_sms);

/// The search for a group with latency tenants: the shares under which they wait least, at little cost to the tenants.
NextTrial search_room(const Group& group, std::span<const Trial> trials);

}  // namespace elastic::plan
