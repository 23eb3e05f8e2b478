#include "schedule/arbiter.h"

#include <algorithm>

#include "support/log.h"

namespace elastic::schedule {
namespace {

/// A full search loses about 15 ms, and finds a plan that is a per cent or two better. Tenants that have stayed
/// together for long enough to earn that back will probably do so again.
constexpr std::chrono::seconds kFullSearchAfter{1};

}  // namespace

Arbiter::Arbiter(Case of, Budget& budget, registry::Clock::time_point now)
    : case_(std::move(of)), budget_(budget), now_(now) {
  adopt(plan::Plan(case_.cycles.size()));
}

void Arbiter::add(std::size_t tenant, const measure::Note& note, measure::GpuTime work, bool counts, bool is_known) {
  window_.add(tenant, note, work, counts);
  if (!counts) settled_at_ = now_;
  last_finished_[tenant] = now_;
  drift_detector_.count_launch(is_known);
}

void Arbiter::see_queue(std::size_t tenant, const plan::Resources& queued) {
  if (!case_.contest.tenants.empty()) case_.contest.tenants[tenant].queued = queued;
}

Arbiter::News Arbiter::advance(registry::Clock::time_point now, bool has_deep_queue) {
  now_ = now;
  News news;
  if (stage_ == Stage::settled) advance_settled(has_deep_queue, news);
  // The next search may not get as far as to replace it.
  if (!news.why_doubted.empty() && is_provisional_ && !plan::is_native(plan_))
    news.verdict = {.winner = {plan::Plan(plan_.size()), false, plan::Progress(plan_.size())}, .is_provisional = true};
  if (stage_ == Stage::opening) open(news);
  if (stage_ == Stage::searching) advance_search(news);
  return news;
}

void Arbiter::open(News& news) {
  const plan::Contest& contest = case_.contest;
  if (std::ranges::none_of(contest.tenants, &plan::Tenant::can_make_room)) {
    news.why_settled = case_.why_no_room;
    settle(plan_);
  } else if (case_.formula != nullptr) {
    news.why_settled = "the policy's formula gives it";
    settle(plan::plan_by(*case_.formula, contest));
  } else if (const std::optional<plan::StoredPlan>& record = case_.record; record && record->suits(contest)) {
    log::debug("the plan is remembered");
    news.why_settled = "it is remembered from when these kernels last met";
    is_provisional_ = record->is_provisional && !case_.is_frozen;
    settle(record->plan(), case_.is_frozen ? plan::Progress() : record->progress(), record->baseline);
  } else if (case_.is_frozen) {
    news.why_settled = "plans are frozen, and none is remembered";
    settle(plan::fallback_plan(contest));
  } else {
    begin_search();
  }
}

void Arbiter::begin_search() {
  trials_.emplace(case_.contest, case_.round, budget_);
  stage_ = Stage::searching;
}

void Arbiter::advance_search(News& news) {
  const std::size_t done_before = trials_->done().size();
  const bool changed = trials_->advance(window_, now_ - settled_at_);
  if (trials_->done().size() > done_before) {
    news.tried = trials_->done().back().plan;
    news.progress = trials_->done().back().progress;
  }
  if (!trials_->is_over()) {
    // Short programs may never stay together for a whole search.
    if (trials_->has_new_leader()) news.verdict = trials_->verdict();
    if (changed || !trials_->is_running()) adopt(trials_->plan());
    return;
  }
  const auto& [winner, baseline, is_provisional] = news.verdict.emplace(trials_->verdict());
  news.why_settled =
      concat("it was the best of ", trials_->done().size(), " trials, with progress", plan::describe(winner.progress),
             " against", plan::describe(trials_->latest_of(plan::fallback_plan(case_.contest)).progress), " undivided");
  is_provisional_ = is_provisional;
  settle(winner.plan, plan::is_native(winner.plan) ? plan::Progress() : winner.progress, baseline);
}

void Arbiter::advance_settled(bool has_deep_queue, News& news) {
  // A tenant that waits for an event or a copy looks busy, but has no use for its share.
  if (now_ - std::ranges::min(last_finished_) > case_.silent_for + blocked_after(case_.round)) {
    log::debug("a stream is blocked");
    if (plan::is_native(plan_)) return adopt(plan_);
    // The plan itself may be what starves it.
    news.why_doubted = "a stream made no progress under the plan";
    return;
  }
  if (case_.formula != nullptr && !plan::is_native(plan_)) plan_ = plan::plan_by(*case_.formula, case_.contest);
  const std::optional<measure::Reading> reading = window_.read();
  if (!reading || !DriftDetector::is_long_enough(*reading)) return;
  log::debug("progress:", plan::describe(reading->progress));
  news.progress = reading->progress;
  if (!drift_detector_.has_changed(*reading)) {
    adopt(plan_);
    steady_for_ += reading->length;
    if (!is_provisional_ || steady_for_ < kFullSearchAfter || has_deep_queue) return;
    case_.contest.is_quick = false;
    case_.contest.incumbent = plan_;
    return begin_search();
  }
  log::debug("the streams' work has changed");
  if (case_.is_frozen && drift_detector_.delays_guests()) {
    news.why_settled = "the plan came to delay a stream of higher priority";
    return settle(plan::fallback_plan(case_.contest));
  }
  news.why_doubted = "the streams' work has changed";
}

void Arbiter::overlook_until(registry::Clock::time_point now) {
  last_finished_.assign(plan_.size(), now);
  settled_at_ += now - std::exchange(now_, now);
}

void Arbiter::wait_for_partitions(registry::Clock::time_point now) {
  window_.skip_to_next_marks();
  settled_at_ = now;
}

void Arbiter::abandon_trial() {
  trials_->abandon();
  adopt(trials_->plan());
}

void Arbiter::charge_for_draining(measure::GpuTime work, registry::Clock::duration turn) {
  if (!is_trying() || trials_->done().empty() || settled_at_ - adopted_at_ < blocked_after(case_.round)) return;
  const double native = plan::throughput_of(trials_->done().front().progress);
  if (native > 0) budget_.add(work / native - turn);
  if (!budget_.allows(-Budget::kOverdraft - 2 * case_.round)) trials_->interrupt({});
}

void Arbiter::adopt(plan::Plan plan) {
  plan_ = std::move(plan);
  window_ = measure::Window(plan_.size());
  for (std::size_t tenant = 0; tenant < plan_.size(); ++tenant) window_.set_cycle(tenant, case_.cycles[tenant]);
  adopted_at_ = settled_at_ = now_;
  last_finished_.assign(plan_.size(), now_);
  drift_detector_.start_window();
}

void Arbiter::settle(plan::Plan plan, plan::Progress usual, const plan::Baseline& baseline) {
  drift_detector_ = DriftDetector::under(case_.contest, plan, std::move(usual), baseline);
  adopt(std::move(plan));
  trials_.reset();
  stage_ = Stage::settled;
}

void Arbiter::resume(registry::Clock::time_point now) {
  now_ = now;
  adopt(trials_ ? trials_->plan() : plan_);
}

void Arbiter::suspend(registry::Clock::time_point now) {
  if (trials_) trials_->interrupt(now - adopted_at_);
}

}  // namespace elastic::schedule
