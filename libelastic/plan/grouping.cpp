#include "plan/grouping.h"

#include <algorithm>
#include <utility>

namespace elastic::plan {
namespace {

using Tenants = std::vector<const Tenant*>;

/// Lower goes first, and any stream of a latency-critical process before those of the others.
std::pair<bool, int> rank_of(const Tenant* tenant) { return {!tenant->is_urgent, tenant->priority}; }

bool is_own(const Tenant* tenant) { return tenant->id.process == 0; }

/// Without tenants unless it spans processes.
Members of_processes(const Tenants& streams, const std::function<bool(TenantId)>& is_set_aside) {
  const auto lowest = rank_of(std::ranges::max(streams, {}, rank_of));
  Members members{{Scope::processes}};
  for (const Tenant* stream : streams) {
    const bool needs_room = rank_of(stream) < lowest;
    if (needs_room || !(stream->is_gone || is_set_aside(stream->id)))
      (needs_room ? members.latency_tenants : members.tenants).push_back(stream);
    members.membership.needs_room = members.membership.needs_room || needs_room || stream->is_outranked;
  }
  if (members.tenants.empty()) return {};
  const auto is_elsewhere = [&](const Tenant* tenant) { return tenant->id.process != members.tenants[0]->id.process; };
  std::size_t room = kMostTenantsOfProcesses;
  bool spans_processes = false;
  for (Tenants* some : {&members.tenants, &members.latency_tenants}) {
    some->resize(std::min(some->size(), room));
    room -= some->size();
    spans_processes = spans_processes || std::ranges::any_of(*some, is_elsewhere);
  }
  return spans_processes ? members : Members();
}

/// The streams that nobody outranks.
Members of_equals(const Tenants& own) {
  Members members{{Scope::streams}};
  std::ranges::copy_if(own, std::back_inserter(members.tenants),
                       [](const Tenant* stream) { return !stream->is_gone && !stream->is_outranked; });
  return members.tenants.size() < 2 ? Members() : members;
}

/// Those of the lowest priority, while any of a higher one is in use. Then one stream is enough.
Members of_outranked(const Tenants& own) {
  const int lowest = std::ranges::max(own, {}, &Tenant::priority)->priority;
  Members members{{.scope = Scope::streams, .needs_room = true}};
  for (const Tenant* stream : own) {
    if (stream->priority < lowest) members.latency_tenants.push_back(stream);
    if (stream->priority == lowest && stream->is_outranked && !stream->is_gone) members.tenants.push_back(stream);
  }
  return members.latency_tenants.empty() ? Members() : members;
}

}  // namespace

std::vector<Members> groups_in(const Snapshot& snapshot, const std::function<bool(TenantId)>& is_set_aside) {
  Tenants streams;
  Tenants branches;
  for (const Tenant& tenant : snapshot.tenants) (tenant.id.branch == 0 ? streams : branches).push_back(&tenant);
  for (Tenants* some : {&streams, &branches})
    std::sort(some->begin(), some->end(), [](const Tenant* a, const Tenant* b) { return a->id < b->id; });

  std::vector<Members> groups;
  const Members shared = streams.empty() ? Members() : of_processes(streams, is_set_aside);
  groups.push_back(shared);
  std::erase_if(streams, std::not_fn(is_own));
  if (!streams.empty() && std::ranges::none_of(shared.tenants, is_own) &&
      std::ranges::none_of(shared.latency_tenants, is_own)) {
    groups.push_back(of_equals(streams));
    // Only measuring can tell whether room serves a latency tenant better than its priority does.
    if (snapshot.policy == Policy::automatic) groups.push_back(of_outranked(streams));
  }
  for (std::size_t i = 0; i < branches.size(); ++i) {
    if (i == 0 || branches[i]->id.stream != branches[i - 1]->id.stream) groups.push_back({{Scope::branches}});
    groups.back().tenants.push_back(branches[i]);
  }
  std::erase_if(groups, [](const Members& members) { return members.tenants.empty(); });
  for (Members& members : groups) {
    for (const Tenant* tenant : members.tenants) members.membership.tenants.push_back(tenant->id);
  }
  return groups;
}

}  // namespace elastic::plan
