#include "plan/stored_plan.h"

#include <algorithm>
#include <bit>
#include <map>

#include "support/text.h"

namespace elastic::plan {
namespace {

template <class Item, class Identify>
std::string identity_of_set(const std::vector<Item>& items, Identify identify) {
  std::vector<std::string> identities(items.size());
  std::ranges::transform(items, identities.begin(), identify);
  std::ranges::sort(identities);
  std::string joined;
  for (const std::string& identity : identities) joined += concat(identity.size(), ':', identity);
  return joined;
}

std::string identity_of(const TenantSketch& tenant) {
  // Whole numbers, since the program's locale decides how others are written.
  const auto thousandths = [](double value) { return static_cast<long>(1000 * value); };
  return concat(thousandths(tenant.goals.weight), ' ', thousandths(tenant.goals.cap), ' ',
                identity_of_set(tenant.kernels, &KernelSketch::identity));
}

}  // namespace

std::string KernelSketch::identity() const { return concat(std::bit_width(blocks), ' ', threads, ' ', name); }

std::string StoredPlan::identity() const {
  return concat(static_cast<int>(kind), ' ', sms, ' ', gpu, ' ', identity_of_set(tenants, identity_of));
}

Plan StoredPlan::plan() const {
  Plan plan(tenants.size());
  std::ranges::transform(tenants, plan.begin(), &TenantSketch::assignment);
  return plan;
}

Progress StoredPlan::progress() const {
  Progress progress(tenants.size());
  std::ranges::transform(tenants, progress.begin(), &TenantSketch::progress);
  return progress;
}

StoredPlan StoredPlan::in_order_of(const StoredPlan& other) const {
  std::multimap<std::string, const TenantSketch*> unplaced;
  for (const TenantSketch& tenant : tenants) unplaced.emplace(identity_of(tenant), &tenant);
  StoredPlan ordered = *this;
  for (std::size_t i = 0; i < tenants.size(); ++i) {
    ordered.tenants[i] = *unplaced.extract(unplaced.lower_bound(identity_of(other.tenants[i]))).mapped();
  }
  return ordered;
}

bool StoredPlan::suits(const Group& group) const {
  return std::ranges::equal(tenants, group.tenants, [](const TenantSketch& then, const Profile& now) {
    return then.can_be_elastic == now.can_be_elastic() && (!then.assignment.is_confined() || now.can_be_confined());
  });
}

void StoredPlan::set_outcome(const Group& group, const SearchResult& result) {
  baseline = result.baseline;
  is_provisional = result.is_provisional;
  for (std::size_t i = 0; i < tenants.size(); ++i) {
    tenants[i].can_be_elastic = group.tenants[i].can_be_elastic();
    tenants[i].assignment = result.winner.plan[i];
    tenants[i].progress = result.winner.progress[i];
  }
}

}  // namespace elastic::plan
