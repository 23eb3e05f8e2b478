#include "plan/search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "plan/division.h"
#include "support/text.h"

namespace elastic::plan {
namespace {

// Merits are logarithms, so these are about the fractions by which the tenants' speeds differ.
constexpr double kNoise = 0.005;
constexpr double kWorthLeavingNative = 0.03;
constexpr double kWithinReach = 0.10;
constexpr double kLeastThroughput = 0.985;
constexpr double kThroughputPenalty = 4;

constexpr double kWithdrawalStep = 0.05;
constexpr std::size_t kFinalists = 2;
constexpr std::size_t kTrialsPerTenant = 12;

/// Replays the search over the trials made, and stops at the first plan that has none.
class Replay {
 public:
  Replay(const Contest& contest, std::span<const Trial> trials) : contest_(contest), trials_(trials) {}

  Step run() {
    native_ = measured(native_plan(contest_), false);
    if (native_ != nullptr) explore();
    if (!wanted_) hold_final();
    Step step = wanted_.value_or(Step{});
    step.best = winner(!wanted_);
    return step;
  }

 private:
  const Trial* measured(const Plan& plan, bool thorough) {
    const auto found = std::ranges::find_if(
        trials_, [&](const Trial& trial) { return trial.thorough == thorough && trial.plan == plan; });
    if (found != trials_.end()) return &*found;
    const bool may_try = thorough || trials_.size() < kTrialsPerTenant * contest_.tenants.size();
    if (!wanted_ && may_try) wanted_ = Step{.trial = plan, .thorough = thorough};
    return nullptr;
  }

  double throughput_ratio(const Trial& trial) const {
    return throughput_of(trial.progress) / throughput_of(native_->progress);
  }

  /// A plan that loses throughput is marked down, not dropped, so that the climb finds its way out.
  double score(const Trial* trial) const {
    if (trial == nullptr) return -HUGE_VAL;
    return merit_of(trial->progress) - kThroughputPenalty * std::max(0.0, kLeastThroughput - throughput_ratio(*trial));
  }

  double score(const Division& division) { return score(measured(to_plan(contest_, division), false)); }

  bool improve(Division& division, const Division& candidate) {
    if (score(candidate) <= score(division) + kNoise) return false;
    division = candidate;
    return true;
  }

  void explore() {
    const bool all_elastic = std::ranges::all_of(contest_.tenants, &Tenant::can_be_elastic);
    Division shared = even_division(contest_, Division::Kind::shared_sms);
    // A surplus finds its way to the right seats, but it is free only between two long kernels that fill their SMs.
    shared.exact =
        !all_elastic || contest_.tenants.size() > 2 || std::ranges::any_of(contest_.tenants, &Tenant::is_brief);
    shared.urgent = !all_elastic;
    Division sets = even_division(contest_, Division::Kind::sm_sets);

    const double stride = 0.5 / static_cast<double>(contest_.tenants.size());
    climb(shared, stride);
    if (score(sets) > score(shared) - kWithinReach) climb(sets, stride / 2);
    if (score(shared) > score(sets) - kWithinReach) {
      climb(shared, stride / 2);
      if (all_elastic) withdraw_fastest(shared);
    }
    Division best = score(sets) > score(shared) ? sets : shared;
    if (best.kind == Division::Kind::sm_sets) climb(best, stride / 4);
    try_other_launches(best);
  }

  /// One block of an arithmetic-bound kernel slows everything else on its SM, and a few free SMs make up for that.
  void withdraw_fastest(Division& division) {
    const Trial* here = measured(to_plan(contest_, division), false);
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
      const Trial* here = measured(to_plan(contest_, division), false);
      if (here == nullptr) return;
      std::vector<std::size_t> order(division.parts.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {}, [here](std::size_t tenant) { return here->progress[tenant]; });
      moved = std::ranges::any_of(
          order, [&](std::size_t tenant) { return improve(division, shifted(division, tenant, stride)); });
    }
  }

  void try_other_launches(Division& division) {
    for (std::size_t tenant = 0; tenant < division.parts.size(); ++tenant) {
      if (!contest_.tenants[tenant].has_second_form) continue;
      Division other = division;
      other.second_form[tenant] = true;
      improve(division, other);
    }
    // A launch of exact size cannot find its way to a set of SMs.
    if (division.kind == Division::Kind::sm_sets || division.withdrawn_part > 0) return;
    Division resized = division;
    resized.exact = !division.exact;
    improve(division, resized);
  }

  bool beats_native(const Trial& trial) const {
    return merit_of(trial.progress) > merit_of(native_->progress) + kWorthLeavingNative &&
           throughput_ratio(trial) >= kLeastThroughput;
  }

  /// The trials that beat native, best first.
  std::vector<const Trial*> ranking(bool thorough) const {
    std::vector<const Trial*> ranked;
    for (const Trial& trial : trials_) {
      if (native_ != nullptr && trial.thorough == thorough && beats_native(trial)) ranked.push_back(&trial);
    }
    std::ranges::stable_sort(ranked, std::greater(), [this](const Trial* trial) { return score(trial); });
    return ranked;
  }

  /// The best of many short trials is partly luck, so the leaders and native are measured again.
  void hold_final() {
    std::vector<const Trial*> finalists = ranking(false);
    if (finalists.empty()) return;
    finalists.resize(std::min(finalists.size(), kFinalists));
    const Trial* native = measured(native_plan(contest_), true);
    for (const Trial* finalist : finalists) measured(finalist->plan, true);
    if (!wanted_) native_ = native;
  }

  Plan winner(bool thorough) const {
    const std::vector<const Trial*> ranked = ranking(thorough);
    return ranked.empty() ? native_plan(contest_) : ranked.front()->plan;
  }

  const Contest& contest_;
  std::span<const Trial> trials_;
  const Trial* native_ = nullptr;
  std::optional<Step> wanted_;
};

}  // namespace

double throughput_of(const Progress& progress) { return std::accumulate(progress.begin(), progress.end(), 0.0); }

double merit_of(const Progress& progress) {
  constexpr double kStarved = 1e-4;
  double sum = 0;
  for (const double each : progress) sum += std::log(std::max(each, kStarved));
  return sum / static_cast<double>(progress.size());
}

std::string describe(const Progress& progress) {
  std::string text;
  for (const double each : progress) text += concat(" ", std::lround(100 * each), "%");
  return text;
}

Step search(const Contest& contest, std::span<const Trial> trials) { return Replay(contest, trials).run(); }

}  // namespace elastic::plan
