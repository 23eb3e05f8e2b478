// A group's way from prepared to settled, and the checks that follow.

#include <cmath>
#include <utility>

#include "plan/group_planner.h"
#include "support/text.h"

namespace elastic::plan {
namespace {

using Event = Explain::Event;

/// A tenant that finishes nothing for this long waits for something, or is starved.
Duration blocked_after(const Group& group) { return kBlockedAfter + kBlockedAfterRounds * round_of(group); }

}  // namespace

void GroupPlanner::open() {
  describe_group();
  // Each trial of partitions stalls every process, so they are only for the sake of a tenant that cannot be rewritten.
  const auto is_all_elastic = [](const Profile& each) { return each.can_be_elastic() && !each.is_partly_elastic; };
  const bool forgoes_partitions =
      !may_confine() || (is_of_processes() && std::ranges::all_of(group_.tenants, is_all_elastic));
  // The program's own priorities come first.
  const bool forgoes_priority = formula() != nullptr || membership_.needs_room;
  for (Profile& tenant : group_.tenants) {
    if (forgoes_partitions) tenant.withdraw(Divides::sms);
    if (forgoes_priority) tenant.withdraw(Divides::priority);
  }
  is_provisional_ = false;
  steady_for_ = {};
  if (std::ranges::none_of(group_.tenants, &Profile::has_offers)) {
    leave_native(any_tenant(&Tenant::may_wait) ? Cause::waiting_work : Cause::no_offers);
  } else if (formula() != nullptr) {
    settle(plan_by(*formula(), group_), "the policy's formula gives it");
  } else if (stored_ && stored_->suits(group_)) {
    Progress usual = is_frozen() ? Progress() : stored_->progress();
    // Progress is counted in a stream's times alone. A plan of processes has only their sum, and cannot restore them.
    for (std::size_t i = 0; is_of_processes() && i < usual.size(); ++i) {
      for (const KernelSketch& all : stored_->tenants[i].kernels)
        usual[i] *= group_.tenants[i].step.count() / all.microseconds;
    }
    is_provisional_ = stored_->is_provisional && !is_frozen();
    settle(stored_->plan(), "it is remembered from when these kernels last met", std::move(usual), stored_->baseline);
  } else if (is_frozen()) {
    fall_back(Cause::frozen);
  } else {
    group_.demand = demand();
    last_end_.reset();
    trials_.emplace(group_, budget_);
    explained_trials_ = 0;
    stage_ = Stage::searching;
  }
}

void GroupPlanner::see_to_setup() {
  Setup worst = Setup::ready;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    if (!plan_[i].is_native() && tenants()[i]->assignment == plan_[i]) worst = std::max(worst, tenants()[i]->setup);
  }
  if (worst == Setup::pending) {
    window_.skip_to_next_steps();
    settled_at_ = now_;
  } else if (worst == Setup::overdue && is_trying()) {
    trials_->abandon();
    adopt(trials_->plan());
  } else if (worst != Setup::ready) {
    is_provisional_ = false;
    doubt("the plan's partitions could not be had");
  }
}

void GroupPlanner::search() {
  const bool has_changed = trials_->advance(window_, now_ - settled_at_);
  explain_trials();
  // Trials that gain throughput pay for themselves. Those that are to end a starvation or a wait need an advance.
  if (!trials_->done().empty() && !std::exchange(has_had_advance_, true))
    budget_.add(membership_.needs_room ? kMostCredit
                                       : advance_period(group_) * unfairness_of(group_, trials_->done()[0].progress));
  // Short programs may never stay together for a whole search.
  if (trials_->is_over() || trials_->has_new_leader())
    turn_->commands.results.push_back({membership_, group_, trials_->result()});
  if (!trials_->is_over()) {
    if (has_changed || !trials_->is_running()) adopt(trials_->plan());
    return;
  }
  const auto [winner, baseline, is_provisional] = trials_->result();
  is_provisional_ = is_provisional;
  settle(winner.plan,
         concat("it was the best of ", trials_->done().size(), " trials, with progress", describe(winner.progress),
                " against", describe(latest_of(trials_->done(), fallback_plan(group_)).progress), " undivided"),
         is_native(winner.plan) ? Progress() : winner.progress, baseline);
}

void GroupPlanner::explain_trials() {
  for (; explained_trials_ < trials_->done().size(); ++explained_trials_) {
    const Trial& trial = trials_->done()[explained_trials_];
    explain(Event::tried,
            concat("over ", std::lround(trial.length.count()), " us, busy", describe(trial.busy),
                   trial.wait == Duration::max()
                       ? ""
                       : concat("; latency tenants wait ", std::lround(trial.wait.count()), " us")),
            trial.progress);
    turn_->commands.explanations.back().plan = trial.plan;
    turn_->commands.explanations.back().is_best = trial.plan == trials_->best();
  }
}

void GroupPlanner::settle(Plan plan, std::string why, Progress usual, const Baseline& baseline) {
  const bool had_to_win = !is_native(plan) && plan != fallback_plan(group_);
  if (!is_native(plan)) checks_to_doubt_ = kUnusualChecks;
  drift_detector_ = DriftDetector(std::move(usual), had_to_win ? baseline : Baseline(), checks_to_doubt_);
  adopt(std::move(plan));
  trials_.reset();
  stage_ = Stage::settled;
  cause_ = Cause::no_better_plan;
  backs_off_for_ = rests_for_ = {};
  rest();
  explain(Event::settled, std::move(why));
}

void GroupPlanner::fall_back(Cause cause) {
  settle(fallback_plan(group_), std::string(message_of(cause)));
  cause_ = cause;
}

/// A native plan can come to no harm, so it is checked more and more seldom.
void GroupPlanner::rest() {
  rests_until_.reset();
  if (!is_native(plan_) || !any_tenant([this](const Tenant* each) { return may_rest(each->profile); })) return;
  rests_for_ = std::clamp(2 * rests_for_, kFirstRest, kLongestRest);
  rests_until_ = now_ + rests_for_;
}

void GroupPlanner::check() {
  if (rests_until_) {
    if (now_ < *rests_until_ && !any_tenant(&Tenant::has_new_kernel)) return;
    steady_for_ += rests_for_ - std::max(*rests_until_ - now_, Duration());
    rests_until_.reset();
    looks_ = contended_looks_ = 0;
    return adopt(plan_);
  }
  // A tenant that waits for an event or a copy looks busy, but has no use for its share.
  const Time last_finished = std::ranges::min(members_, {}, &Member::last_finished).last_finished;
  if (now_ - last_finished > blocked_after(group_) + (is_of_processes() ? kSilentProcess : Duration())) {
    // The plan itself may be what starves it.
    return is_native(plan_) ? adopt(plan_) : doubt("a stream made no progress under the plan");
  }
  if (formula() != nullptr && !is_native(plan_)) {
    for (std::size_t i = 0; i < members_.size(); ++i) group_.tenants[i].queued = tenants()[i]->profile.queued;
    plan_ = plan_by(*formula(), group_);
  }
  const std::optional<Reading> reading = window_.read();
  if (!reading || !DriftDetector::is_long_enough(*reading)) return;
  explain(Event::checked, {}, reading->progress);
  if (lacks_contention_ && contention() > kRenewedContention) return doubt("the streams now keep each other waiting");
  looks_ = contended_looks_ = 0;
  // A native replay has just been timed, and is what a stored plan must still beat.
  if (membership_.scope == Scope::branches && stored_ && steady_for_ == Duration() && !is_native(plan_) &&
      throughput_of(reading->progress) < kLeastThroughput && !is_frozen())
    return doubt("the plan that was remembered no longer gains");
  if (drift_detector_.has_changed(*reading)) {
    // A tenant that its host holds up changes its speed all the time.
    checks_to_doubt_ = std::min(4 * checks_to_doubt_, kMostUnusualChecks);
    if (!is_frozen() || !drift_detector_.delays_latency_tenants()) return doubt("the streams' work has changed");
    return settle(fallback_plan(group_), "the plan came to delay a stream of higher priority");
  }
  adopt(plan_);
  steady_for_ += reading->length;
  budget_.add(reading->length * drift_detector_.gain_in(*reading));
  const bool may_search = formula() == nullptr && !is_frozen() && !membership_.needs_room &&
                          std::ranges::any_of(group_.tenants, &Profile::has_offers);
  if (may_search && steady_for_ >= time_to_search_again() && !any_tenant(&Tenant::has_deep_queue))
    return begin_full_search();
  if (!drift_detector_.is_suspicious()) rest();
}

Duration GroupPlanner::time_to_search_again() const {
  return std::max(is_provisional_ ? kFullSearchAfter : kSearchAgainAfter, kFullSearchAfterRounds * round_of(group_));
}

void GroupPlanner::begin_full_search() {
  group_.incumbent = plan_;
  stored_.reset();
  // It begins with native launches anyway, and those are what CUPTI must see.
  const bool owes_records =
      prepare_.records == Prepare::Records::if_waiting && std::ranges::any_of(group_.tenants, &Profile::lacks_records);
  // Another group may have had other offers made.
  if (!owes_records && is_prepared()) return open();
  prepare_ = {.serial = ++turn_->preparations,
              .may_confine = may_confine(),
              .keeps_times = true,
              .records = owes_records ? Prepare::Records::now : Prepare::Records::never};
  adopt(native_plan(group_));
  stage_ = Stage::preparing;
  preparing_since_ = now_;
}

void GroupPlanner::doubt(std::string why) {
  if (is_provisional_ && !is_native(plan_)) {
    // The next search may not get as far as to replace the stored plan.
    const SearchResult none{.winner = {native_plan(group_), false, Progress(plan_.size())}, .is_provisional = true};
    turn_->commands.results.push_back({membership_, group_, none});
  }
  // Another quick search could be lucky in the same way.
  may_be_quick_ = may_be_quick_ && !is_provisional_;
  doubted_key_ = key_;
  for (std::size_t i = 0; i < members_.size(); ++i) members_[i].stale = group_.tenants[i].serial;
  if (is_of_processes()) budget_.add(-kCostOfDoubt - round_of(group_));
  start_over(std::move(why));
}

}  // namespace elastic::plan
