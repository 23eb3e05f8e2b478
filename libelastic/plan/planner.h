#pragma once

#include <map>

#include "plan/group_planner.h"

namespace elastic::plan {

/// Decides for every tenant of one GPU. It has no clock, driver, file or thread, so the same snapshots always give the
/// same commands.
class Planner {
 public:
  Commands decide(const Snapshot& snapshot);

 private:
  Budget budget_;
  std::map<Membership, GroupPlanner> groups_;  ///< They are remembered while their tenants are apart.
  std::uint64_t turn_ = 0;
  std::map<TenantId, Time> set_aside_until_;
  std::uint32_t preparations_ = 0;
};

}  // namespace elastic::plan
