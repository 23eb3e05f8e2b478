#pragma once

#include "plan/plan.h"
#include "registry/kernel.h"

// What a launch asks of an SM, in the planner's terms.
namespace elastic::measure {

/// A contest for this GPU, with no tenants yet.
plan::Contest contest_on(const driver::Gpu& gpu);

/// Describes a tenant by one launch. `form` is the one that it would run as, or null if it stays native.
plan::Tenant tenant_for(const registry::Kernel& kernel, const registry::Shape& shape, const registry::Form* form);

/// Whether the kernel's code allows this launch a partition.
bool can_be_confined(const registry::Kernel& kernel, const registry::Shape& shape);

/// What the program's own launch would take of each SM, alone.
plan::Resources resources_asked(const registry::Kernel& kernel, const registry::Shape& shape);

}  // namespace elastic::measure
