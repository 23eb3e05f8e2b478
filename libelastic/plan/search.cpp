#include "plan/search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "plan/division.h"
#include "plan/replay.h"
#include "plan/room.h"

namespace elastic::plan {
namespace {

using Kind = Division::Kind;

// Merits are logarithms, so these are about the fractions by which the tenants' speeds differ.
constexpr double kNoise = 0.005;
constexpr double kWorthLeavingFallback = 0.03;
constexpr double kWithinReach = 0.10;
constexpr double kLeastThroughput = 0.985;
constexpr double kThroughputPenalty = 4;
// A little more throughput may go where that ends starvation, and a short trial gets the benefit of the doubt.
constexpr double kEndsStarvation = 0.2;
constexpr double kSlackAgainstStarvation = 0.01;
constexpr double kSlackOfShortTrial = 0.025;

constexpr double kWithdrawalStep = 0.05;
constexpr std::size_t kFinalists = 2;
constexpr std::size_t kTrialsPerTenant = 12;
constexpr std::size_t kMostTrials = 48;

// Among more tenants, what one of them gains is lost in the noise.
constexpr std::size_t kMostToClimb = 4;
constexpr int kRebalancings = 3;
constexpr double kProbeFactor = 1.5;

/// The tenants by rising value.
std::vector<std::size_t> order_by(const std::vector<double>& values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t tenant) { return values[tenant]; });
  return order;
}

class Search {
 public:
  Search(const Contest& contest, std::span<const Trial> trials)
      : contest_(contest),
        count_(contest.tenants.size()),
        all_elastic_(std::ranges::all_of(contest.tenants, &Tenant::can_be_elastic)),
        replay_(trials, std::min(kTrialsPerTenant * count_, kMostTrials)),
        fallback_(fallback_plan(contest)) {}

  Step run() {
    baseline_ = replay_.measured(fallback_);
    if (baseline_ != nullptr) {
      Division best = count_ == 2 ? divide_between_two() : divide_among_many();
      try_other_launches(best);
    }
    if (!replay_.wants_trial()) hold_final();
    return replay_.step(winner(!replay_.wants_trial()));
  }

 private:
  const Trial* measured(const Division& division) { return replay_.measured(to_plan(contest_, division)); }

  double throughput_ratio(const Trial& trial) const {
    return worth_of(contest_, trial.progress) / worth_of(contest_, baseline_->progress);
  }

  /// A plan that loses throughput is marked down, not dropped, so that the climb finds its way out.
  double score(const Trial* trial) const {
    if (trial == nullptr) return -HUGE_VAL;
    return merit_of(contest_, trial->progress) -
           kThroughputPenalty * std::max(0.0, kLeastThroughput - throughput_ratio(*trial));
  }

  double score(const Division& division) { return score(measured(division)); }

  bool improve(Division& division, const Division& candidate) {
    if (score(candidate) <= score(division) + kNoise) return false;
    division = candidate;
    return true;
  }

  double stride() const { return 0.5 / static_cast<double>(count_); }

  Division evenly_shared() const {
    Division shared = even_division(contest_, Kind::shared_sms);
    // A surplus finds its way to the right seats, but it is free only between two long kernels that fill their SMs.
    shared.exact = !all_elastic_ || count_ > 2 || std::ranges::any_of(contest_.tenants, &Tenant::is_brief);
    shared.urgent = !all_elastic_;
    return shared;
  }

  Division divide_between_two() {
    Division shared = evenly_shared();
    Division sets = even_division(contest_, Kind::sm_sets);
    climb(shared, stride());
    leap(shared);
    if (score(sets) > score(shared) - kWithinReach) climb(sets, stride() / 2);
    if (score(shared) > score(sets) - kWithinReach) {
      climb(shared, stride() / 2);
      if (all_elastic_) withdraw_fastest(shared);
    }
    if (score(sets) <= score(shared)) return shared;
    climb(sets, stride() / 4);
    return sets;
  }

  Division divide_among_many() {
    std::vector<Division> starts{even_division(contest_, Kind::sm_sets)};
    // On SMs of their own, tenants that are bound by the SM are the slowest, and those bound by memory the fastest.
    if (const Trial* apart = measured(starts.front()); apart != nullptr && all_elastic_) {
      std::vector<double> yields(count_);
      std::ranges::transform(apart->progress, starts.front().parts, yields.begin(), std::divides());
      starts.push_back(mixture_of(contest_, order_by(yields), (count_ + 1) / 2));
      if (count_ >= 8) starts.push_back(mixture_of(contest_, order_by(yields), (count_ + 3) / 4));
    }
    starts.push_back(evenly_shared());
    std::erase_if(starts, [this](const Division& start) { return !fits(contest_, start); });
    for (const Division& start : starts) measured(start);
    if (replay_.wants_trial()) return starts.front();

    std::ranges::stable_sort(starts, std::greater(), [this](const Division& start) { return score(start); });
    const bool has_runner_up = starts.size() > 1 && score(starts[1]) > score(starts[0]) - kWithinReach;
    Division best = starts[0];
    rebalance(best);
    if (has_runner_up) {
      rebalance(starts[1]);
      improve(best, starts[1]);
    }
    if (count_ <= kMostToClimb) climb(best, stride());
    return best;
  }

  /// One trial that raises every other tenant's part and lowers the rest shows how each responds, however many there
  /// are. The merit is highest where parts are in proportion to weight times response; this goes half way there.
  void rebalance(Division& division) {
    for (int round = 0; round < kRebalancings; ++round) {
      const Trial* here = measured(division);
      if (here == nullptr) return;
      std::vector<double> factors(count_);
      bool raise = round % 2 == 0;
      for (const std::size_t tenant : order_by(here->progress))
        factors[tenant] = std::exchange(raise, !raise) ? kProbeFactor : 1 / kProbeFactor;
      const Division probe = scaled(division, factors);
      const Trial* there = measured(probe);
      if (there == nullptr) return;
      for (std::size_t tenant = 0; tenant < count_; ++tenant) {
        const double wanted = contest_.tenants[tenant].terms.weight * response_of(tenant, *here, *there);
        factors[tenant] = std::sqrt(wanted / division.parts[tenant]);
      }
      const bool moved = improve(division, scaled(division, factors));
      if (!improve(division, probe) && !moved) return;
    }
  }

  /// 1 if the tenant's progress follows its part, and near 0 if it does not depend on it.
  double response_of(std::size_t tenant, const Trial& here, const Trial& there) const {
    constexpr double kUnknown = 0.6;
    if (!here.plan[tenant].elastic || here.progress[tenant] <= 0 || there.progress[tenant] <= 0) return kUnknown;
    const double growth =
        part_held(contest_, tenant, there.plan[tenant]) / part_held(contest_, tenant, here.plan[tenant]);
    if (std::abs(growth - 1) < 0.1) return kUnknown;
    return std::clamp(std::log(there.progress[tenant] / here.progress[tenant]) / std::log(growth), 0.2, 1.0);
  }

  /// An arithmetic-bound kernel is as fast, and as much in the way, with two blocks on an SM as with six. No climb
  /// crosses that plateau, so the slowest tenant is also tried with all that the others can spare.
  void leap(Division& division) {
    if (const Trial* here = measured(division))
      improve(division, shifted(division, order_by(here->progress).front(), 1));
  }

  /// One block of an arithmetic-bound kernel slows everything else on its SM, and a few free SMs make up for that.
  void withdraw_fastest(Division& division) {
    const Trial* here = measured(division);
    if (here == nullptr) return;
    Division further = division;
    further.exact = false;
    further.withdrawn_tenant =
        static_cast<std::size_t>(std::ranges::max_element(here->progress) - here->progress.begin());
    do {
      further.withdrawn_part += kWithdrawalStep;
    } while (further.withdrawn_part < 0.5 && improve(division, further));
  }

  /// Moves shares while that helps. Slow tenants ask first, as they are the likeliest to gain.
  void climb(Division& division, double stride) {
    for (bool moved = true; moved;) {
      const Trial* here = measured(division);
      if (here == nullptr) return;
      moved = std::ranges::any_of(order_by(here->progress), [&](std::size_t tenant) {
        return improve(division, shifted(division, tenant, stride));
      });
    }
  }

  bool has_finer_shares(const Division& division, const Division& before, std::size_t tenant) const {
    const Tenant& described = contest_.tenants[tenant];
    return division.kind != Kind::sm_sets && described.occupancy_when(division.manners[tenant].resized) >
                                                 described.occupancy_when(before.manners[tenant].resized);
  }

  /// Changes the manner of each tenant for which `change` returns true: one at a time, or among many all at once.
  template <class Change>
  void try_manner(Division& division, const Change& change) {
    const std::size_t batch = count_ <= kMostToClimb ? 1 : count_;
    for (std::size_t first = 0; first < count_; first += batch) {
      Division other = division;
      bool changed = false;
      for (std::size_t i = first; i < first + batch; ++i)
        changed = change(contest_.tenants[i], other.manners[i]) || changed;
      if (batch == 1 && has_finer_shares(other, division, first)) climb(other, stride() / 2);
      if (changed) improve(division, other);
    }
  }

  void try_other_launches(Division& division) {
    try_manner(division,
               [](const Tenant& tenant, Manner& manner) { return manner.second_form = tenant.has_second_form; });
    try_manner(division,
               [](const Tenant& tenant, Manner& manner) { return manner.resized = tenant.resized_occupancy != 0; });
    for (const Slices length : {Slices::shorter, Slices::longer}) {
      try_manner(division, [length](const Tenant& tenant, Manner& manner) {
        if (tenant.is_sliced) manner.slices = length;
        return tenant.is_sliced;
      });
    }
    // A launch of exact size cannot find its way to a set of SMs.
    if (division.kind != Kind::shared_sms || division.withdrawn_part > 0) return;
    Division other = division;
    other.exact = !division.exact;
    improve(division, other);
  }

  bool beats_baseline(const Trial& trial) const {
    const double gain = merit_of(contest_, trial.progress) - merit_of(contest_, baseline_->progress);
    const double slack = kSlackAgainstStarvation + (trial.thorough ? 0 : kSlackOfShortTrial);
    return gain > kWorthLeavingFallback &&
           throughput_ratio(trial) >= kLeastThroughput - (gain > kEndsStarvation ? slack : 0);
  }

  /// The trials that beat the fallback, best first.
  std::vector<const Trial*> ranking(bool thorough) const {
    std::vector<const Trial*> ranked;
    for (const Trial& trial : replay_.trials()) {
      if (baseline_ != nullptr && trial.thorough == thorough && beats_baseline(trial)) ranked.push_back(&trial);
    }
    std::ranges::stable_sort(ranked, std::greater(), [this](const Trial* trial) { return score(trial); });
    return ranked;
  }

  /// The best of many short trials is partly luck, so the leaders and the fallback are measured again.
  void hold_final() {
    std::vector<const Trial*> finalists = ranking(false);
    if (finalists.empty()) return;
    while (finalists.size() > kFinalists) finalists.pop_back();
    const Trial* baseline = replay_.measured(fallback_, true);
    for (const Trial* finalist : finalists) replay_.measured(finalist->plan, true);
    if (!replay_.wants_trial()) baseline_ = baseline;
  }

  Plan winner(bool thorough) const {
    const std::vector<const Trial*> ranked = ranking(thorough);
    return ranked.empty() ? fallback_ : ranked.front()->plan;
  }

  const Contest& contest_;
  std::size_t count_;
  bool all_elastic_;
  Replay replay_;
  Plan fallback_;
  const Trial* baseline_ = nullptr;
};

}  // namespace

const Trial& latest_of(std::span<const Trial> trials, const Plan& plan) {
  return *std::find_if(trials.rbegin(), trials.rend(), [&](const Trial& trial) { return trial.plan == plan; });
}

Plan fallback_plan(const Contest& contest) {
  const auto is_capped = [](const Tenant& tenant) { return tenant.can_be_elastic && tenant.terms.cap < 1; };
  // Only a native launch makes way for guests by itself, and they come before a cap.
  if (contest.has_guests || std::ranges::none_of(contest.tenants, is_capped)) return native_plan(contest);
  return to_plan(contest, even_division(contest, Kind::sm_sets));
}

Step search(const Contest& contest, std::span<const Trial> trials) {
  return contest.has_guests ? search_room(contest, trials) : Search(contest, trials).run();
}

}  // namespace elastic::plan
