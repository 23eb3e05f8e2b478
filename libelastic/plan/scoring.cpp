#include "plan/scoring.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace elastic::plan {

std::vector<std::size_t> order_by(const std::vector<double>& values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t tenant) { return values[tenant]; });
  return order;
}

std::vector<double> standings_in(const Group& group, const Trial& trial) {
  std::vector<double> standings(trial.progress.size());
  for (std::size_t i = 0; i < standings.size(); ++i)
    standings[i] = group.is_tied ? trial.untied[i] / trial.busy[i] / group.demand[i]
                                 : trial.progress[i] / group.tenants[i].goals.weight;
  return standings;
}

double speed_in_balance(const Group& group, const Trial& trial) {
  const std::vector<double> standings = standings_in(group, trial);
  return std::min(std::sqrt(standings[0] * standings[1]), 1 / std::ranges::max(group.demand));
}

double Scoring::throughput_ratio(const Trial& trial) const {
  return worth_of(group_, trial.progress) / worth_of(group_, baseline_.progress);
}

/// A plan that loses throughput is marked down, not dropped, so that the climb finds its way out.
double Scoring::score(const Trial* trial) const {
  if (trial == nullptr) return -HUGE_VAL;
  const bool has_exact = std::ranges::any_of(trial->plan, [](const Assignment& each) { return each.exact; });
  return merit_of(group_, trial->progress) - (has_exact ? kRiskOfExactSize : 0) -
         kThroughputPenalty * std::max(0.0, kLeastThroughput - throughput_ratio(*trial));
}

bool Scoring::improve(Division& division, const Division& candidate) {
  if (score(candidate) <= score(division) + kNoise) return false;
  division = candidate;
  return true;
}

Division Scoring::with_long_tickets(Division division) const {
  const Plan plan = to_plan(group_, division);
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const Duration block = group_.tenants[i].block_time(group_.sms);
    if (divided_by(plan[i].mechanism) == Divides::seats && block > Duration() && block < kLongTicket)
      division.manners[i].slices = kLongSlices;
  }
  return division;
}

void Scoring::try_priority() {
  const std::vector<double> standings = standings_in(group_, baseline_);
  const std::vector<std::size_t> order = order_by(standings);
  const Mode mechanism = group_.tenants[order.front()].offer_of(Divides::priority).mechanism;
  // Among tenants that are even it only makes one of them slower.
  const bool is_behind = std::log(standings[order.back()] / standings[order.front()]) > kFarFromBalance;
  if (mechanism == Mode::native || !is_behind || !is_native(baseline_.plan)) return;
  Plan plan = baseline_.plan;
  plan[order.front()] = {device::whole_gpu(group_.sms), mechanism};
  history_.measured(plan);
}

/// Slow tenants ask first, as they are the likeliest to gain.
void Scoring::climb(Division& division, double stride) {
  for (bool moved = true; moved;) {
    const Trial* here = measured(division);
    if (here == nullptr) return;
    moved = std::ranges::any_of(order_by(standings_in(group_, *here)), [&](std::size_t tenant) {
      return improve(division, shifted(division, tenant, stride));
    });
  }
}

}  // namespace elastic::plan
