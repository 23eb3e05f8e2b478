// Two tenants can be arranged in a few ways, each with one dial: the first one's part. All are tried once, then the one
// that promises most is turned towards balance, until none promises more than the best has.

#include "plan/two_tenants.h"

#include <algorithm>
#include <cmath>

#include "plan/first_plan.h"

namespace elastic::plan {
namespace {

using Kind = Division::Kind;

bool shares_sms(const Division& division) { return division.kind == Kind::shared_sms; }

/// Rounding to seats may give a tenant with few of them the whole SM.
bool shuts_out_native(const Group& group, const Division& division) {
  const Plan plan = to_plan(group, division);
  return shares_sms(division) && std::ranges::any_of(plan, &Assignment::is_native) &&
         std::ranges::any_of(
             plan, [](const Assignment& each) { return each.is_elastic() && each.share.of_each == device::kWholeSm; });
}

class Dial {
 public:
  explicit Dial(const Division& start) : here_(start) {}

  const Division& here() const { return here_; }

  /// The merit that it might reach, at a hopeful guess. A tenant near its full speed may hold far more than it needs:
  /// an arithmetic-bound kernel is as fast, and as much in the way, with two blocks on an SM as with six.
  double promise(Scoring& scoring) const {
    const Trial* trial = scoring.measured(here_);
    if (trial == nullptr || turns_ == kMostTurns || std::ranges::min(trial->progress) <= 0) return -HUGE_VAL;
    const Group& group = scoring.group();
    if (group.is_tied) return merit_of(group, by_demand(group, speed_in_balance(group, *trial)));
    // If neither is faster on SMs of its own, the slow one lacks something else, as one that its host holds up does.
    const auto is_no_faster = [](double now, double natively) { return std::log(now / natively) < kInBalance; };
    if (here_.kind == Kind::partitions &&
        std::ranges::equal(trial->progress, scoring.baseline().progress, is_no_faster))
      return -HUGE_VAL;
    const auto [slow, fast] = std::ranges::minmax(trial->progress);
    const double gap = std::min(1.0, fast) - std::min(1.0, slow);
    const double speed = (slow + fast) / 2 + kHopeOfFastTenant * gap * std::pow(std::min(1.0, fast), 4);
    const double weights = group.tenants[0].goals.weight + group.tenants[1].goals.weight;
    const auto share = [&](std::size_t tenant) { return 2 * speed * group.tenants[tenant].goals.weight / weights; };
    return merit_of(group, {share(0), share(1)});
  }

  /// To where the standings would be even, if they were in proportion to the parts.
  void turn(Scoring& scoring) {
    const Group& group = scoring.group();
    const std::vector<double> standings = standings_in(group, *scoring.measured(here_));
    Division next = scaled(here_, {1 / standings[0], 1 / standings[1]});
    const double least =
        shares_sms(here_) ? kLeastPartOfEachSm : std::min(kLeastPartOfSms, 0.75 * std::ranges::min(here_.parts));
    next.parts[0] = std::clamp(next.parts[0], least, 1 - least);
    next.parts[1] = 1 - next.parts[0];
    const bool is_worth_a_trial =
        std::abs(next.parts[0] - here_.parts[0]) > kLeastTurn && !(group.is_quick && shuts_out_native(group, next));
    turns_ = is_worth_a_trial ? turns_ + 1 : kMostTurns;
    if (is_worth_a_trial) here_ = std::move(next);
  }

 private:
  Division here_;
  int turns_ = 0;
};

class TwoTenants {
 public:
  explicit TwoTenants(Scoring& scoring) : scoring_(scoring), group_(scoring.group()) {}

  Division run() {
    open_dials();
    const bool joined = are_joined();
    if (joined) {
      follow_work();
    } else {
      turn_dials();
    }
    if (shares_sms(best_)) {
      scoring_.climb(best_, stride());
      if (!is_good_enough()) withdraw_fastest();
    } else {
      if (best_.kind == Kind::partitions) fit_to_waves();
      if (joined || !is_plain_trade()) scoring_.climb(best_, stride());
      if (best_.kind == Kind::partitions) vary_partitions();
    }
    return best_;
  }

  bool run_quickly() {
    // The same kernels need the same parts of an SM.
    const bool are_alike = group_.tenants[0].kernels == group_.tenants[1].kernels && group_.tenants[0].kernels[0] != 0;
    for (const Division& likely : are_alike ? std::vector<Division>() : likeliest_divisions(group_)) {
      if (!is_good_enough() && (!gains(kGreatGain) || std::abs(imbalance(*best_so_far())) > kFarFromBalance))
        open_at(likely);
    }
    if (!gains(kClearGain) && throughput_of(scoring_.baseline().progress) < kAmpleThroughput) open_apart();
    if (dials_.empty()) return true;
    if (!gains(kClearGain) && are_joined()) return false;
    const Dial richest =
        *std::ranges::max_element(dials_, {}, [this](const Dial& dial) { return throughput_at(dial.here()); });
    turn_dials();
    if (best_.kind == Kind::partitions) fit_to_waves();
    nudge_to_balance();
    turn_beyond_limit(richest);
    try_long_tickets();
    if (!is_any_elastic() && !gains(kClearGain)) {
      vary_partitions();
      scoring_.allow_another_trial();
      scoring_.try_priority();
    }
    return true;
  }

 private:
  void nudge_to_balance() {
    const Trial* best = scoring_.measured(best_);
    if (best == nullptr || is_good_enough() || std::abs(imbalance(*best)) <= kInBalance) return;
    const Division nudged = shifted(best_, order_by(standings_in(group_, *best)).front(), stride());
    if (!shuts_out_native(group_, nudged)) scoring_.improve(best_, nudged);
  }

  /// The trials may all have gone to dials that promised more than they kept.
  void turn_beyond_limit(Dial dial) {
    const Trial* trial = scoring_.measured(dial.here());
    const double to_beat = trial == scoring_.measured(best_) ? 1 : throughput_at(best_);
    if (throughput_at(dial.here()) <= kRicherDial * to_beat || std::abs(imbalance(*trial)) <= kFarFromBalance) return;
    dial.turn(scoring_);
    try_beyond_limit(dial.here());
  }

  /// Uneven blocks lose even with the usual tickets, and far more with long ones.
  void try_long_tickets() {
    if (!gains(1) || is_good_enough()) return;
    const Division longer = scoring_.with_long_tickets(best_);
    if (to_plan(group_, longer) != to_plan(group_, best_)) try_beyond_limit(longer);
  }

  void try_beyond_limit(const Division& division) {
    scoring_.allow_another_trial();
    scoring_.improve(best_, division);
  }

  /// 0 if it has not been tried, or has starved a tenant, which leaves nothing to turn a dial by.
  double throughput_at(const Division& division) {
    const Trial* trial = scoring_.measured(division);
    return trial == nullptr || std::ranges::min(trial->progress) <= 0 ? 0 : scoring_.throughput_ratio(*trial);
  }

  const Trial* best_so_far() { return dials_.empty() ? nullptr : scoring_.measured(best_); }

  bool is_good_enough() {
    const Trial* best = best_so_far();
    if (best == nullptr) return false;
    const auto [slow, fast] = std::ranges::minmax(best->progress);
    return (group_.is_tied ? fast : slow) >= kNearlyAlone;
  }

  bool gains(double ratio) {
    const Trial* best = best_so_far();
    return best != nullptr && scoring_.throughput_ratio(*best) >= ratio;
  }

  double stride() const {
    if (shares_sms(best_)) return kStride;
    const double step = static_cast<double>(best_.keeps_clusters ? kClusterStep : kPartitionStep) / group_.sms;
    return std::max(step, kStride * std::ranges::min(best_.parts));
  }

  void turn_dials() {
    while (!scoring_.wants_trial() && !is_good_enough()) {
      Dial& dial = *std::ranges::max_element(dials_, {}, [this](const Dial& each) { return each.promise(scoring_); });
      if (dial.promise(scoring_) <= scoring_.score(best_) + kNoise) break;
      dial.turn(scoring_);
      scoring_.improve(best_, dial.here());
    }
  }

  void follow_work() {
    for (const Dial& dial : dials_) {
      const double by_work = scaled(dial.here(), scoring_.baseline().progress).parts[0];
      scoring_.improve(best_, shifted(dial.here(), 0, by_work - dial.here().parts[0]));
    }
    scoring_.climb(best_, shares_sms(best_) ? 2 * kStride : kStride);
  }

  double imbalance(const Trial& trial) const {
    const std::vector<double> standings = standings_in(group_, trial);
    return std::log(standings[0] / standings[1]);
  }

  /// Tenants that wait for each other keep the ratio of their progress, so balance says nothing about them.
  bool are_joined() {
    return std::ranges::all_of(dials_, [this](const Dial& dial) {
      const Trial* trial = scoring_.measured(dial.here());
      return trial != nullptr && std::abs(imbalance(*trial) - imbalance(scoring_.baseline())) < kInBalance;
    });
  }

  /// What one would gain the other would lose, and they are even.
  bool is_plain_trade() {
    const Trial* best = scoring_.measured(best_);
    return best != nullptr && std::abs(imbalance(*best)) < 2 * kInBalance &&
           throughput_of(best->progress) < kPlainThroughput;
  }

  /// A kernel that saturates the memory does so from few SMs, and one that saturates an SM with few blocks.
  Division guided(const Division& even) const {
    const Bottleneck modest = shares_sms(even) ? Bottleneck::issue : Bottleneck::memory;
    const auto is_modest = [&](std::size_t tenant) { return group_.tenants[tenant].bottleneck == modest; };
    if (is_modest(0) == is_modest(1) || group_.tenants[0].goals != group_.tenants[1].goals) return even;
    const std::size_t tenant = is_modest(0) ? 0 : 1;
    if (even.manners[tenant].native) return even;
    return shifted(even, tenant, (shares_sms(even) ? kLeastPartOfEachSm : kSmsToSaturateMemory) - even.parts[tenant]);
  }

  const Trial* open_at(const Division& start) {
    if (dials_.empty()) best_ = start;
    dials_.emplace_back(start);
    scoring_.improve(best_, start);
    return scoring_.measured(start);
  }

  const Trial* open(const Division& even) { return open_at(guided(even)); }

  bool is_any_elastic() const { return std::ranges::any_of(group_.tenants, &Profile::can_be_elastic); }

  /// A graph is slow if only some of its nodes can be confined, and beside another partition the two take turns. So the
  /// tenant that is natively ahead is first confined by itself. Returns whether that gains, or is still to be tried.
  bool confine_leader() {
    const std::size_t leader = imbalance(scoring_.baseline()) > 0 ? 0 : 1;
    if (std::ranges::none_of(group_.tenants, &Profile::has_graphs) || !group_.tenants[leader].can_be_confined())
      return false;
    Division division = even_division(group_, Kind::partitions);
    division.manners[1 - leader].native = true;
    const Trial* trial = open(division);
    return trial == nullptr || scoring_.score(trial) > scoring_.score(&scoring_.baseline());
  }

  void vary_partitions() {
    const auto try_out = [this](const Division& other) {
      if (group_.is_quick) scoring_.allow_another_trial();
      scoring_.improve(best_, other);
    };
    // Speed rises in jumps with the SMs, as waves are saved, so a dial may have turned past the best.
    const Division turned = best_;
    const double change = stride();
    for (std::size_t tenant = 0; tenant < 2 && (turned.manners[0].native || turned.manners[1].native); ++tenant)
      try_out(shifted(turned, tenant, change));
    // A tenant that is not confined makes no hops, and uses the SMs that the other leaves idle.
    const Division start = best_;
    for (std::size_t tenant = 0; tenant < 2 && partitions_of(to_plan(group_, start)).size() == 2; ++tenant) {
      Division freed = start;
      freed.manners[tenant].native = true;
      try_out(freed);
    }
    for (std::size_t tenant = 0; tenant < 2; ++tenant) {
      Division raised = best_;
      raised.manners[tenant].mechanism = group_.tenants[tenant].offer_of(Divides::priority).mechanism;
      if (raised.manners[tenant].native && group_.tenants[tenant].divides(Divides::priority)) try_out(raised);
    }
    if (!best_.keeps_clusters) return;
    Division spread = best_;
    spread.keeps_clusters = false;
    try_out(spread);
  }

  /// Each on SMs of its own.
  const Trial* open_apart() {
    const Trial* apart = nullptr;
    if (std::ranges::any_of(group_.tenants, &Profile::can_be_confined) && (is_any_elastic() || !confine_leader()))
      apart = open(even_division(group_, Kind::partitions));
    if (!is_any_elastic()) return apart;
    if (apart != nullptr && (group_.is_quick || scoring_.throughput_ratio(*apart) >= kSoundPartitions)) return apart;
    return open(even_division(group_, Kind::sm_sets));
  }

  void open_dials() {
    const Trial* apart = open_apart();
    if (!is_any_elastic()) return;
    const Bottleneck first = group_.tenants[0].bottleneck;
    if (first != Bottleneck::unknown && first == group_.tenants[1].bottleneck) return;

    // An SM favours its oldest warps. So the tenant that needs the SM less, and is the faster on SMs of its own, does
    // best as workers that stay, beside native blocks that come and go.
    std::vector<std::size_t> order = {0, 1};
    if (apart != nullptr && imbalance(*apart) < 0) order = {1, 0};
    const auto open_beside_native = [&](std::size_t tenant) {
      const double part = evenly_shared(group_).parts[tenant];
      if (const std::optional<Division> division = beside_native(group_, tenant, part)) open(*division);
    };
    open_beside_native(order[0]);
    if (std::ranges::all_of(group_.tenants, &Profile::can_be_elastic)) open(evenly_shared(group_));
    if (!is_good_enough()) open_beside_native(order[1]);
  }

  /// One block of an arithmetic-bound kernel slows everything else on its SM, and a few free SMs make up for that.
  void withdraw_fastest() {
    const Trial* here = scoring_.measured(best_);
    if (here == nullptr) return;
    Division further = best_;
    further.exact = false;
    further.withdrawn_tenant = order_by(standings_in(group_, *here)).back();
    if (!here->plan[further.withdrawn_tenant].is_elastic()) return;
    do {
      further.withdrawn_part += kWithdrawalStep;
    } while (further.withdrawn_part < 0.5 && scoring_.improve(best_, further));
  }

  /// A kernel of few waves gains nothing from further SMs until they save it a wave.
  void fit_to_waves() {
    const Trial* here = scoring_.measured(best_);
    for (std::size_t tenant = 0; here != nullptr && tenant < 2; ++tenant) {
      const Profile& described = group_.tenants[tenant];
      const auto divided_up = [](std::uint64_t amount, std::uint64_t by) { return (amount + by - 1) / by; };
      const std::uint64_t places = divided_up(described.blocks, described.occupancy);
      // The grid of one kernel among many says nothing about the others'.
      if (!here->plan[tenant].is_confined() || places == 0 || 2 * described.launch < described.step) continue;
      const std::uint64_t waves = divided_up(places, here->plan[tenant].share.sms);
      if (waves > kFewWaves) continue;
      const Division start = best_;
      const auto try_waves = [&](std::uint64_t wanted) {
        const std::uint64_t sms = divided_up(divided_up(places, wanted), kPartitionStep) * kPartitionStep;
        const double change = static_cast<double>(sms) / group_.sms - start.parts[tenant];
        return sms < group_.sms && scoring_.improve(best_, shifted(start, tenant, change));
      };
      const bool is_behind = (tenant == 0 ? -imbalance(*here) : imbalance(*here)) > kInBalance;
      if (!is_behind || waves == 1 || !try_waves(waves - 1)) try_waves(waves);
    }
  }

  Scoring& scoring_;
  const Group& group_;
  std::vector<Dial> dials_;
  Division best_;
};

}  // namespace

Division divide_between_two(Scoring& scoring) { return TwoTenants(scoring).run(); }

bool divide_quickly(Scoring& scoring) { return TwoTenants(scoring).run_quickly(); }

}  // namespace elastic::plan
