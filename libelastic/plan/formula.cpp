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

Plan plan_by(Formula& formula, const Contest& contest) {
  constexpr double kRoundingError = 1e-9;
  std::vector<double> seats(contest.tenants.size(), device::kMaxBlocksPerSm);
  std::vector<Claim> claims(seats.size());
  for (std::size_t resource = 0; resource < contest.sm.size(); ++resource) {
    std::ranges::transform(contest.tenants, claims.begin(), [resource](const Tenant& tenant) {
      return Claim{static_cast<double>(tenant.block[resource]), static_cast<double>(tenant.queued[resource]),
                   tenant.terms.weight};
    });
    for (std::size_t i = 0; i < claims.size(); ++i) {
      if (claims[i].block == 0) continue;
      const double limit = formula(contest.sm[resource], claims, i);
      seats[i] = std::min(seats[i], std::floor(limit / claims[i].block + kRoundingError));
    }
  }
  Plan plan = native_plan(contest);
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const Tenant& tenant = contest.tenants[i];
    if (!tenant.can_be_elastic) continue;
    const auto own = static_cast<std::uint32_t>(std::clamp<double>(seats[i], 1, tenant.occupancy));
    plan[i] = {.share = {0, static_cast<std::uint16_t>(contest.sms), share_for(own, tenant.occupancy)},
               .elastic = true,
               .exact = true};
  }
  return within_caps(contest, std::move(plan));
}

}  // namespace elastic::plan
