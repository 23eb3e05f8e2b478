#include "plan/search.h"

#include <algorithm>
#include <cmath>

#include "plan/many_tenants.h"
#include "plan/room.h"
#include "plan/two_tenants.h"

namespace elastic::plan {
namespace {

using Kind = Division::Kind;

constexpr double kWorthLeavingFallback = 0.02;
// A little more throughput may go where that ends starvation, and a short trial gets the benefit of the doubt.
constexpr double kEndsStarvation = 0.2;
constexpr double kSlackAgainstStarvation = 0.01;
constexpr double kSlackOfShortTrial = 0.015;
// No luck in a short trial makes up for so much.
constexpr double kBeyondLuck = 0.08;

constexpr std::size_t kMostFinalists = 4;
constexpr std::size_t kTrialsPerTenant = 12;
constexpr std::size_t kMostTrials = 48;
// The search may allow itself one more.
constexpr std::size_t kQuickTrials = 5;

/// Under some plans it depends on chance whose blocks get an SM first, and they then keep it.
bool is_repeatable(const Trial& first, const Trial& second) {
  constexpr double kMostFactor = 1.3;
  return std::ranges::equal(first.progress, second.progress,
                            [](double a, double b) { return std::max(a, b) <= kMostFactor * std::min(a, b); });
}

bool has_finer_shares(const Tenant& tenant, const Manner& manner, const Manner& before) {
  return tenant.occupancy_when(manner.resized) > tenant.occupancy_when(before.resized);
}

/// Changes the manner of each tenant for which `change` returns true: one at a time, or among many all at once.
template <class Change>
void try_manner(Scoring& scoring, Division& division, const Change& change) {
  const std::vector<Tenant>& tenants = scoring.contest().tenants;
  const std::size_t batch = tenants.size() <= kMostToClimb ? 1 : tenants.size();
  for (std::size_t first = 0; first < tenants.size(); first += batch) {
    Division other = division;
    bool changed = false;
    for (std::size_t i = first; i < first + batch; ++i)
      changed = (!other.manners[i].native && change(tenants[i], other.manners[i])) || changed;
    if (batch == 1 && division.kind != Kind::sm_sets &&
        has_finer_shares(tenants[first], other.manners[first], division.manners[first]))
      scoring.climb(other, 0.25 / static_cast<double>(tenants.size()));
    if (changed) scoring.improve(division, other);
  }
}

void try_other_launches(Scoring& scoring, Division& division) {
  if (division.kind == Kind::partitions) return;
  try_manner(scoring, division,
             [](const Tenant& tenant, Manner& manner) { return manner.second_form = tenant.has_second_form; });
  try_manner(scoring, division,
             [](const Tenant& tenant, Manner& manner) { return manner.resized = tenant.resized_occupancy != 0; });
  for (const Slices length : {Slices::shorter, Slices::longer}) {
    try_manner(scoring, division, [length](const Tenant& tenant, Manner& manner) {
      if (tenant.is_sliced) manner.slices = length;
      return tenant.is_sliced;
    });
  }
  // A launch of exact size cannot find its way to a set of SMs.
  if (division.kind != Kind::shared_sms || division.withdrawn_part > 0) return;
  Division other = division;
  other.exact = !division.exact;
  scoring.improve(division, other);
}

class Search {
 public:
  Search(const Contest& contest, std::span<const Trial> trials)
      : contest_(contest),
        replay_(trials, std::min(kTrialsPerTenant * contest.tenants.size(), kMostTrials)),
        fallback_(fallback_plan(contest)) {}

  NextTrial run() {
    const Trial* baseline = replay_.measured(fallback_);
    if (baseline == nullptr || std::ranges::none_of(contest_.tenants, &Tenant::can_make_room))
      return replay_.step(contest_.incumbent.empty() ? fallback_ : contest_.incumbent);
    if (std::optional<NextTrial> quick = run_hastily(*baseline)) return *std::move(quick);
    if (!contest_.incumbent.empty() && replay_.measured(contest_.incumbent) == nullptr)
      return replay_.step(contest_.incumbent);
    Scoring scoring(contest_, replay_, *baseline);
    Division best = contest_.tenants.size() == 2 ? divide_between_two(scoring) : divide_among_many(scoring);
    try_other_launches(scoring, best);
    const std::vector<const Trial*> leaders = ranking(scoring, *baseline, kSlackOfShortTrial);
    if (leaders.empty()) return replay_.step(fallback_);
    return replay_.step(replay_.wants_trial() ? leaders.front()->plan : hold_final(scoring, *baseline, leaders));
  }

 private:
  /// Empty where only a full search will do.
  std::optional<NextTrial> run_hastily(const Trial& baseline) const {
    if (!contest_.is_quick || contest_.tenants.size() != 2 || !is_native(fallback_)) return std::nullopt;
    const std::span<const Trial> trials = replay_.trials();
    TrialHistory replay(trials.first(std::min(trials.size(), kQuickTrials + 1)), kQuickTrials);
    Scoring scoring(contest_, replay, baseline);
    if (!divide_hastily(scoring)) return std::nullopt;
    // No second trial follows, so a short one gets no benefit of the doubt.
    const std::vector<const Trial*> leaders = ranking(scoring, baseline, 0);
    NextTrial step = replay.step(leaders.empty() ? fallback_ : leaders.front()->plan);
    step.is_provisional = true;
    return step;
  }

  /// In speed or in fairness, whichever is more.
  double gain(const Trial& trial, const Trial& baseline) const {
    return std::max(merit_of(contest_, trial.progress) - merit_of(contest_, baseline.progress),
                    std::log(slowdown_of(contest_, baseline.progress) / slowdown_of(contest_, trial.progress)));
  }

  bool beats(const Trial& trial, const Trial& baseline, double slack_for_luck = 0) const {
    const double gained = gain(trial, baseline);
    const double slack = (gained > kEndsStarvation ? kSlackAgainstStarvation : 0) + slack_for_luck;
    return gained > kWorthLeavingFallback &&
           worth_of(contest_, trial.progress) >= (kLeastThroughput - slack) * worth_of(contest_, baseline.progress);
  }

  /// The short trials that beat the fallback, best first.
  std::vector<const Trial*> ranking(const Scoring& scoring, const Trial& baseline, double slack_for_luck) const {
    std::vector<const Trial*> ranked;
    for (const Trial& trial : replay_.trials()) {
      if (!trial.thorough && beats(trial, baseline, slack_for_luck)) ranked.push_back(&trial);
    }
    std::ranges::stable_sort(ranked, std::greater(), [&](const Trial* trial) { return scoring.score(trial); });
    return ranked;
  }

  /// The best of many short trials is partly luck, so the leaders are measured again for as long as the next could
  /// still win, and so is the fallback unless it is far behind.
  Plan hold_final(const Scoring& scoring, const Trial& first_baseline, const std::vector<const Trial*>& leaders) {
    const Trial* best = nullptr;
    const Trial* best_unsteady = nullptr;
    for (const Trial* leader : std::span(leaders).first(std::min(leaders.size(), kMostFinalists))) {
      if (scoring.score(leader) < scoring.score(best) + kNoise) break;
      const Trial* again = replay_.measured(leader->plan, true);
      if (again == nullptr) return best == nullptr ? leader->plan : best->plan;
      const Trial*& kept = is_repeatable(*leader, *again) ? best : best_unsteady;
      if (scoring.score(again) > scoring.score(kept)) kept = again;
    }
    const auto is_clear = [&](const Trial* trial) {
      return trial != nullptr && gain(*trial, first_baseline) > kBeyondLuck &&
             scoring.throughput_ratio(*trial) > 1 + kBeyondLuck;
    };
    // None repeats its result if the GPU has reached its power limit meanwhile.
    if (best == nullptr) return is_clear(best_unsteady) ? best_unsteady->plan : fallback_;
    const Trial* baseline = is_clear(best) ? &first_baseline : replay_.measured(fallback_, true);
    return baseline == nullptr || beats(*best, *baseline) ? best->plan : fallback_;
  }

  const Contest& contest_;
  TrialHistory replay_;
  Plan fallback_;
};

}  // namespace

const Trial& latest_of(std::span<const Trial> trials, const Plan& plan) {
  return *std::find_if(trials.rbegin(), trials.rend(), [&](const Trial& trial) { return trial.plan == plan; });
}

Plan fallback_plan(const Contest& contest) {
  // Only a native launch makes way for guests by itself, and they come before a cap.
  if (contest.has_guests || std::ranges::none_of(contest.tenants, &Tenant::is_capped)) return native_plan(contest);
  return to_plan(contest, even_division(contest, Kind::sm_sets));
}

NextTrial search(const Contest& contest, std::span<const Trial> trials) {
  return contest.has_guests ? search_room(contest, trials) : Search(contest, trials).run();
}

}  // namespace elastic::plan
