#include "plan/many_tenants.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace elastic::plan {
namespace {

using Kind = Division::Kind;

/// 1 if the tenant's progress follows its part, and near 0 if it does not depend on it.
double response_of(const Group& group, std::size_t tenant, const Trial& here, const Trial& there) {
  if (here.plan[tenant].is_native() || here.progress[tenant] <= 0 || there.progress[tenant] <= 0)
    return kUnknownResponse;
  const double growth = part_held(group, tenant, there.plan[tenant]) / part_held(group, tenant, here.plan[tenant]);
  if (std::abs(growth - 1) < 0.1) return kUnknownResponse;
  return std::clamp(std::log(there.progress[tenant] / here.progress[tenant]) / std::log(growth), 0.2, 1.0);
}

/// One trial that raises every other tenant's part and lowers the rest shows how each responds, however many there
/// are. The merit is highest where parts are in proportion to weight times response; this goes half way there.
void rebalance(Scoring& scoring, Division& division) {
  const Group& group = scoring.group();
  for (int round = 0; round < kRebalancings; ++round) {
    const Trial* here = scoring.measured(division);
    if (here == nullptr) return;
    std::vector<double> factors(group.tenants.size());
    bool raise = round % 2 == 0;
    for (const std::size_t tenant : order_by(here->progress))
      factors[tenant] = std::exchange(raise, !raise) ? kProbeFactor : 1 / kProbeFactor;
    const Division probe = scaled(division, factors);
    const Trial* there = scoring.measured(probe);
    if (there == nullptr) return;
    for (std::size_t tenant = 0; tenant < factors.size(); ++tenant) {
      const double wanted = group.tenants[tenant].goals.weight * response_of(group, tenant, *here, *there);
      factors[tenant] = std::sqrt(wanted / division.parts[tenant]);
    }
    const bool moved = scoring.improve(division, scaled(division, factors));
    if (!scoring.improve(division, probe) && !moved) return;
  }
}

std::vector<Division> starts_for(Scoring& scoring) {
  const Group& group = scoring.group();
  const std::size_t count = group.tenants.size();
  const bool all_elastic = std::ranges::all_of(group.tenants, &Profile::can_be_elastic);
  const bool confines = !all_elastic && std::ranges::any_of(group.tenants, &Profile::can_be_confined);
  std::vector<Division> starts;
  // It loses least if it fails, and what it gains pays for the other trials.
  const Division shared = evenly_shared(group);
  if (std::ranges::any_of(group.tenants, &Profile::can_be_elastic) && fits(group, shared))
    scoring.measured(starts.emplace_back(shared));
  // A brief launch is over before its surplus has found the way to a few SMs: three streams lost 46%, and 32 nearly
  // all.
  if (!confines && std::ranges::any_of(group.tenants, &Profile::is_brief)) return starts;
  starts.push_back(even_division(group, confines ? Kind::partitions : Kind::sm_sets));
  // On SMs of their own, tenants that are bound by the SM are the slowest, and those bound by memory the fastest.
  if (const Trial* apart = scoring.measured(starts.back()); apart != nullptr && all_elastic) {
    std::vector<double> yields(count);
    std::ranges::transform(apart->progress, starts.back().parts, yields.begin(), std::divides());
    starts.push_back(mixture_of(group, order_by(yields), (count + 1) / 2));
    if (count >= 8) starts.push_back(mixture_of(group, order_by(yields), (count + 3) / 4));
  }
  std::erase_if(starts, [&](const Division& start) { return !fits(group, start); });
  return starts;
}

}  // namespace

std::optional<Division> divide_among_many(Scoring& scoring) {
  std::vector<Division> starts = starts_for(scoring);
  if (starts.empty()) return std::nullopt;
  for (const Division& start : starts) scoring.measured(start);
  if (scoring.wants_trial()) return starts.front();

  std::ranges::stable_sort(starts, std::greater(), [&](const Division& start) { return scoring.score(start); });
  const bool has_runner_up = starts.size() > 1 && scoring.score(starts[1]) > scoring.score(starts[0]) - kWithinReach;
  Division best = starts[0];
  rebalance(scoring, best);
  if (has_runner_up) {
    rebalance(scoring, starts[1]);
    scoring.improve(best, starts[1]);
  }
  if (const std::size_t count = best.parts.size(); count <= kMostToClimb)
    scoring.climb(best, 0.5 / static_cast<double>(count));
  return best;
}

}  // namespace elastic::plan
