#include "plan/planner.h"

#include <algorithm>

namespace elastic::plan {

Commands Planner::decide(const Snapshot& snapshot) {
  budget_.at(snapshot.now).add(-std::min(snapshot.own_cost, kMostCredit + kOverdraft));
  for (const Reply& reply : snapshot.replies) {
    if (const auto found = groups_.find(reply.membership); found != groups_.end()) found->second.hear(reply);
  }
  std::erase_if(set_aside_until_, [&](const auto& entry) { return entry.second <= snapshot.now; });
  Commands commands;
  ++turn_;
  for (const Members& members : groups_in(snapshot, [this](TenantId id) { return set_aside_until_.contains(id); })) {
    const Membership& membership = members.membership;
    GroupPlanner& group = groups_.try_emplace(membership, membership, budget_).first->second;
    group.last_turn = turn_;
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
  for (auto& [membership, group] : groups_) {
    // Branches do not part. Their clock stands still between replays.
    if (group.last_turn == turn_ - 1 && membership.scope != Scope::branches) group.suspend();
  }
  while (groups_.size() > kMostGroups)
    groups_.erase(std::ranges::min_element(groups_, {}, [](const auto& entry) { return entry.second.last_turn; }));
  commands.has_credit = budget_.allows();
  return commands;
}

}  // namespace elastic::plan
