#pragma once

#include <functional>
#include <vector>

#include "plan/snapshot.h"

namespace elastic::plan {

/// The members of one group, as one snapshot has them.
struct Members {
  Membership membership;
  std::vector<const Tenant*> tenants;
  std::vector<const Tenant*> latency_tenants;
};

/// Finds the tenants that are busy together. Those that are set aside join no group with other processes.
std::vector<Members> groups_in(const Snapshot& snapshot, const std::function<bool(TenantId)>& is_set_aside);

}  // namespace elastic::plan
