#include "plan/search.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "plan/many_tenants.h"
#include "plan/room.h"
#include "plan/two_tenants.h"

namespace elastic::plan {
namespace {

using Kind = Division::Kind;

/// Under some plans it depends on chance whose blocks get an SM first, and they then keep it.
bool is_repeatable(const Trial& first, const Trial& second) {
  return std::ranges::equal(first.progress, second.progress,
                            [](double a, double b) { return std::max(a, b) <= kRepeatsWithin * std::min(a, b); });
}

/// The standard error of a merit, by two trials of one plan. What slows all tenants alike, as heat does, is left out.
double luck_between(const Trial& first, const Trial& second) {
  std::vector<double> changes(first.progress.size());
  std::ranges::transform(first.progress, second.progress, changes.begin(),
                         [](double a, double b) { return std::log(std::max(a, kStarved) / std::max(b, kStarved)); });
  const auto count = static_cast<double>(changes.size());
  const double mean = std::reduce(changes.begin(), changes.end()) / count;
  const double squares = std::inner_product(changes.begin(), changes.end(), changes.begin(), 0.0) / count;
  return std::sqrt(std::max(0.0, squares - mean * mean) / std::max(1.0, count - 1));
}

/// A survey's events slow the tenants down, so that even one which waits for its host seems to have work.
bool keep_each_other_waiting(const Trial& trial) {
  const auto seldom = std::ranges::count_if(trial.busy, [](double busy) { return busy < kLeastContention; });
  return std::ssize(trial.progress) - seldom >= 2 || !is_native(trial.plan);
}

bool has_finer_shares(const Profile& tenant, const Manner& manner, const Manner& before) {
  return tenant.occupancy_when(manner.resized) > tenant.occupancy_when(before.resized);
}

/// Changes the manner of each tenant for which `change` returns true: one at a time, or among many all at once.
template <class Change>
void try_manner(Scoring& scoring, Division& division, const Change& change) {
  const std::vector<Profile>& tenants = scoring.group().tenants;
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

/// The division began with each tenant's first offer that suits it, and any other may stand in for that.
void try_other_mechanisms(Scoring& scoring, Division& division) {
  for (const Mode mode : kModes) {
    const Assignment other{.mechanism = mode};
    if (!(division.kind == Kind::partitions ? other.is_confined() : other.is_elastic())) continue;
    try_manner(scoring, division, [mode](const Profile& tenant, Manner& manner) {
      const bool is_offered = std::ranges::count(tenant.offers, mode, &Offer::mechanism) != 0;
      if (is_offered) manner.mechanism = mode;
      return is_offered;
    });
  }
}

void try_other_launches(Scoring& scoring, Division& division) {
  try_other_mechanisms(scoring, division);
  if (division.kind == Kind::partitions) return;
  try_manner(scoring, division, [](const Profile& tenant, Manner& manner) {
    return manner.second_form = tenant.elastic_offer().has_second_form;
  });
  try_manner(scoring, division, [](const Profile& tenant, Manner& manner) {
    return manner.resized = tenant.elastic_offer().resized_occupancy != 0;
  });
  scoring.improve(division, scoring.with_long_tickets(division));
  for (const Slices length : {kShortSlices, kLongSlices}) {
    try_manner(scoring, division, [length](const Profile& tenant, Manner& manner) {
      const bool is_sliced = divided_by(manner.mechanism.value_or(tenant.elastic_offer().mechanism)) == Divides::time;
      if (is_sliced) manner.slices = length;
      return is_sliced;
    });
  }
  // A launch of exact size cannot find its way to a set of SMs.
  if (division.kind != Kind::shared_sms || division.withdrawn_part > 0) return;
  Division other = division;
  other.exact = !division.exact;
  scoring.improve(division, other);
}

/// Resizing some of a tenant's kernels seldom beats a partition or priority, which act on all of them.
Group without_partial_offers(Group group) {
  for (Profile& tenant : group.tenants) {
    if (!tenant.is_partly_elastic || !tenant.can_be_confined()) continue;
    tenant.withdraw(Divides::seats);
    tenant.withdraw(Divides::time);
  }
  return group;
}

class Search {
 public:
  Search(const Group& group, std::span<const Trial> trials)
      : group_(group),
        history_(trials, std::min(kTrialsPerTenant * group.tenants.size(), kMostTrials)),
        fallback_(fallback_plan(group)) {}

  NextTrial run() {
    const Trial* baseline = history_.measured(fallback_);
    if (baseline == nullptr || std::ranges::none_of(group_.tenants, &Profile::has_offers))
      return history_.step(group_.incumbent.empty() ? fallback_ : group_.incumbent);
    if (is_native(group_.incumbent) && !keep_each_other_waiting(*baseline)) return history_.step(fallback_);
    if (std::optional<NextTrial> quick = run_quickly(*baseline)) return *std::move(quick);
    if (!group_.incumbent.empty() && history_.measured(group_.incumbent) == nullptr)
      return history_.step(group_.incumbent);
    Scoring scoring(group_, history_, *baseline);
    if (std::ranges::any_of(group_.tenants, &Profile::can_make_room)) {
      std::optional<Division> best =
          group_.tenants.size() == 2 ? divide_between_two(scoring) : divide_among_many(scoring);
      if (best) try_other_launches(scoring, *best);
    }
    scoring.try_priority();
    const std::vector<const Trial*> leaders = ranking(scoring, *baseline, kSlackOfShortTrial);
    if (leaders.empty()) return history_.step(fallback_);
    return history_.step(history_.wants_trial() ? leaders.front()->plan : hold_final(scoring, *baseline, leaders));
  }

 private:
  /// Empty where only a full search will do.
  std::optional<NextTrial> run_quickly(const Trial& baseline) const {
    if (!group_.is_quick || group_.tenants.size() != 2 || !is_native(fallback_) ||
        std::ranges::none_of(group_.tenants, &Profile::can_make_room))
      return std::nullopt;
    const std::span<const Trial> trials = history_.trials();
    TrialHistory history(trials.first(std::min(trials.size(), kQuickTrials + kMostExtraTrials)), kQuickTrials);
    const Group likeliest = without_partial_offers(group_);
    Scoring scoring(likeliest, history, baseline);
    if (!divide_quickly(scoring)) return std::nullopt;
    // No second trial follows, so a short one gets no benefit of the doubt.
    const std::vector<const Trial*> leaders = ranking(scoring, baseline, 0);
    NextTrial step = history.step(leaders.empty() ? fallback_ : leaders.front()->plan);
    step.is_provisional = true;
    return step;
  }

  /// In speed or in fairness, whichever is more.
  double gain(const Trial& trial, const Trial& baseline) const {
    return std::max(merit_of(group_, trial.progress) - merit_of(group_, baseline.progress),
                    std::log(slowdown_of(group_, baseline.progress) / slowdown_of(group_, trial.progress)));
  }

  bool beats(const Trial& trial, const Trial& baseline, double slack_for_luck = 0) const {
    const double gained = gain(trial, baseline);
    const double slack = (gained > kEndsStarvation ? kSlackAgainstStarvation : 0) + slack_for_luck;
    return gained > kWorthLeavingFallback &&
           worth_of(group_, trial.progress) >= (kLeastThroughput - slack) * worth_of(group_, baseline.progress);
  }

  bool is_clear(const Trial* trial, const Trial& baseline) const {
    return trial != nullptr && gain(*trial, baseline) > kBeyondLuck &&
           worth_of(group_, trial->progress) > (1 + kBeyondLuck) * worth_of(group_, baseline.progress);
  }

  /// The short trials that beat the fallback, best first.
  std::vector<const Trial*> ranking(const Scoring& scoring, const Trial& baseline, double slack_for_luck) const {
    std::vector<const Trial*> ranked;
    for (const Trial& trial : history_.trials()) {
      if (!trial.thorough && beats(trial, baseline, slack_for_luck)) ranked.push_back(&trial);
    }
    std::ranges::stable_sort(ranked, std::greater(), [&](const Trial* trial) { return scoring.score(trial); });
    return ranked;
  }

  /// The best of many short trials is partly luck, so the leaders are measured again for as long as the next could
  /// still win. So is the fallback, and the winner must be further ahead than luck took that.
  Plan hold_final(const Scoring& scoring, const Trial& first_baseline, const std::vector<const Trial*>& leaders) {
    const Trial* best = nullptr;
    const Trial* best_unsteady = nullptr;
    for (const Trial* leader : std::span(leaders).first(std::min(leaders.size(), kMostFinalists))) {
      if (scoring.score(leader) < scoring.score(best) + kNoise) break;
      const Trial* again = history_.measured(leader->plan, true);
      if (again == nullptr) return best == nullptr ? leader->plan : best->plan;
      const Trial*& kept = is_repeatable(*leader, *again) ? best : best_unsteady;
      if (scoring.score(again) > scoring.score(kept)) kept = again;
    }
    // None repeats its result if the GPU has reached its power limit meanwhile.
    if (best == nullptr) return is_clear(best_unsteady, first_baseline) ? best_unsteady->plan : fallback_;
    const Trial* baseline = history_.measured(fallback_, true);
    if (baseline == nullptr) return best->plan;
    const bool ends_starvation = std::min(gain(*best, first_baseline), gain(*best, *baseline)) > kEndsStarvation;
    const bool is_luck = !ends_starvation && !is_clear(best, *baseline) &&
                         gain(*best, *baseline) < luck_between(first_baseline, *baseline);
    return beats(*best, *baseline) && !is_luck ? best->plan : fallback_;
  }

  const Group& group_;
  TrialHistory history_;
  Plan fallback_;
};

}  // namespace

const Trial& latest_of(std::span<const Trial> trials, const Plan& plan) {
  return *std::find_if(trials.rbegin(), trials.rend(), [&](const Trial& trial) { return trial.plan == plan; });
}

Plan fallback_plan(const Group& group) {
  // Only a native launch makes way for latency tenants by itself, and they come before a cap.
  if (group.needs_room || std::ranges::none_of(group.tenants, &Profile::is_capped)) return native_plan(group);
  return to_plan(group, even_division(group, Kind::sm_sets));
}

NextTrial search(const Group& group, std::span<const Trial> trials) {
  return group.needs_room ? search_room(group, trials) : Search(group, trials).run();
}

}  // namespace elastic::plan
