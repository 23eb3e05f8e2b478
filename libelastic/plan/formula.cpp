#include "plan/formula.h"

#include <algorithm>
#include <cmath>

namespace elastic::plan {

Formula* formula_of(Policy policy) {
  switch (policy) {
#define ELASTIC_CASE(name) \
  case Policy::name: return formulas::name;
    ELASTIC_FORMULAS(ELASTIC_CASE)
#undef ELASTIC_CASE
    default: return nullptr;
  }
}

Plan plan_by(Formula& formula, const Group& group) {
  constexpr double kRoundingError = 1e-9;
  std::vector<double> seats(group.tenants.size(), device::kMaxBlocksPerSm);
  std::vector<Claim> claims(seats.size());
  for (std::size_t resource = 0; resource < group.sm.size(); ++resource) {
    std::ranges::transform(group.tenants, claims.begin(), [resource](const Profile& tenant) {
      return Claim{static_cast<double>(tenant.block[resource]), static_cast<double>(tenant.queued[resource]),
                   tenant.goals.weight};
    });
    for (std::size_t i = 0; i < claims.size(); ++i) {
      if (claims[i].block == 0) continue;
      const double limit = formula(group.sm[resource], claims, i);
      seats[i] = std::min(seats[i], std::floor(limit / claims[i].block + kRoundingError));
    }
  }
  Plan plan = native_plan(group);
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const Profile& tenant = group.tenants[i];
    if (!tenant.can_be_elastic()) continue;
    const auto own = static_cast<std::uint32_t>(std::clamp<double>(seats[i], 1, tenant.occupancy));
    plan[i] = {.share = {0, static_cast<std::uint16_t>(group.sms), share_for(own, tenant.occupancy)},
               .mechanism = tenant.elastic_offer().mechanism,
               .exact = true};
  }
  return within_caps(group, std::move(plan));
}

}  // namespace elastic::plan
