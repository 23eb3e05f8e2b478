#pragma once

#include "plan/plan.h"

namespace elastic::plan {

/// The `equal` policy: each of N tenants gets 1/N of every SM.
Plan equal_plan(const Contest& contest);

}  // namespace elastic::plan
