#include "plan/planner.h"

#include <algorithm>
#include <utility>

namespace elastic::plan {
namespace {

bool is_among(const std::vector<Members>& groups, const Membership& membership) {
  return std::ranges::find(groups, membership, &Members::membership) != groups.end();
}

}  // namespace

Commands Planner::decide(const Snapshot& snapshot) {
  budget_.at(snapshot.now).add(-snapshot.own_cost);
  for (const Reply& reply : snapshot.replies) {
    if (const auto found = groups_.find(reply.membership); found != groups_.end()) found->second.hear(reply);
  }
  std::erase_if(set_aside_until_, [&](const auto& entry) { return entry.second <= snapshot.now; });
  const std::vector<Members> present =
      groups_in(snapshot, [this](TenantId id) { return set_aside_until_.contains(id); });
  for (const Membership& membership : std::exchange(together_, {})) {
    if (!is_among(present, membership)) groups_.at(membership).suspend(snapshot.now);
  }

  Commands commands;
  for (const Members& members : present) {
    const Membership& membership = members.membership;
    // Branches do not part. Their clock stands still between replays.
    if (membership.scope != Scope::branches) together_.push_back(membership);
    GroupPlanner& group = planner_of(membership, present);
    group.decide({snapshot, members, commands, preparations_});
    // The other processes go on without those that they have waited for in vain.
    if (membership.scope != Scope::processes) continue;
    for (const TenantId late : group.waited_for_in_vain()) set_aside_until_[late] = group.backs_off_until();
  }
  for (const Tenant& tenant : snapshot.tenants) {
    if (!set_aside_until_.contains(tenant.id) || commands.of(tenant.id).role != Role::none) continue;
    commands.of(tenant.id) = {
        .tenant = tenant.id, .scope = Scope::processes, .stage = Stage::backed_off, .queue = Queue::free};
  }
  commands.has_credit = budget_.allows();
  return commands;
}

GroupPlanner& Planner::planner_of(const Membership& membership, const std::vector<Members>& present) {
  if (groups_.size() >= kMostGroups && !groups_.contains(membership)) {
    const auto absent =
        std::ranges::find_if(groups_, [&](const auto& entry) { return !is_among(present, entry.first); });
    if (absent != groups_.end()) groups_.erase(absent);
  }
  return groups_.try_emplace(membership, membership, budget_).first->second;
}

}  // namespace elastic::plan
