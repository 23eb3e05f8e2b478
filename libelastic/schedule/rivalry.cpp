#include "schedule/rivalry.h"

#include <algorithm>
#include <cmath>

#include "plan/equal.h"
#include "schedule/tenants.h"
#include "support/log.h"

namespace elastic::schedule {
namespace {

using namespace std::chrono_literals;
using measure::Cost;
using measure::GpuTime;

constexpr GpuTime kCostOfMark{2};
constexpr GpuTime kWorkPerMarkOnTrial{200};
constexpr GpuTime kWorkPerMark{600};

// The most work that is queued at a fixed size, and so the most that runs slowly after a partner has left.
constexpr GpuTime kShallowQueue = 20ms;

constexpr std::size_t kProfileMarks = 2;
constexpr auto kLongestProfile = 200ms;

constexpr GpuTime kBlockedAfter = 20ms;
constexpr int kBlockedAfterRounds = 8;

constexpr GpuTime kCheckEvery = 100ms;
constexpr std::size_t kMarksPerCheck = 12;
constexpr double kUnusualChange = 0.15;
constexpr int kUnusualWindows = 2;

bool is_prepared(const Cost* cost) {
  const registry::Kernel& kernel = *cost->kernel;
  return kernel.forms() != nullptr || (kernel.module && !kernel.module->loaded);
}

bool has_cupti_profile(const Cost* cost) {
  registry::Tally& tally = *cost->kernel->tally;
  const std::lock_guard lock(tally.mutex);
  return tally.occupancy && tally.occupancy->source == report::Source::cupti;
}

bool differs(const plan::Progress& usual, const plan::Progress& now) {
  return !std::ranges::equal(usual, now,
                             [](double a, double b) { return std::abs(a - b) <= kUnusualChange * std::max(a, b); });
}

}  // namespace

Rivalry::Rivalry(std::size_t tenants, Services& services) : services_(services), plan_(tenants), window_(tenants) {}

bool Rivalry::is_measuring() const {
  return stage_ == Stage::surveying || recording_ || (stage_ == Stage::searching && trials_->is_running());
}

Pace Rivalry::pace(std::size_t tenant) const {
  if (stage_ == Stage::resting) return {};
  if (stage_ == Stage::surveying) return {.launches_per_mark = 1};
  const auto launches_in = [&](GpuTime work, double most) {
    return static_cast<std::uint32_t>(std::min(work / mean_costs_[tenant], most));
  };
  return {std::max(1U, launches_in(is_measuring() ? kWorkPerMarkOnTrial : kWorkPerMark, 64)),
          launches_in(kShallowQueue, 1024)};
}

void Rivalry::add(std::size_t tenant, const measure::Note& note, bool tables_written) {
  if (stage_ == Stage::resting) return;
  if (stage_ == Stage::surveying) {
    survey_->add(tenant, note);
    services_.budget.add(-kCostOfMark);
    return;
  }
  const std::optional<GpuTime> cost = costs_[tenant].of(note);
  const bool counts = tables_written && !has_stale_notes_ && note.allotment.serves(plan_[tenant]);
  window_.add(tenant, note, cost.value_or(mean_costs_[tenant]), counts);
  if (!counts) settled_at_ = now_;
  last_finished_[tenant] = now_;
  ++launches_;
  if (!cost) ++unknown_launches_;
}

void Rivalry::advance(registry::Clock::time_point now, bool several_have_work) {
  // While the planner was held up, as behind the gate, it could see no launch end.
  if (now - now_ > kBlockedAfter / 4) last_finished_.assign(plan_.size(), now);
  now_ = now;
  has_stale_notes_ = false;
  switch (stage_) {
    case Stage::resting:
      if (!several_have_work || !services_.budget.allows()) break;
      survey_.emplace(plan_.size());
      stage_ = Stage::surveying;
      break;
    case Stage::surveying: advance_survey(several_have_work); break;
    case Stage::preparing: advance_preparing(); break;
    case Stage::searching: advance_search(); break;
    case Stage::settled: advance_settled(); break;
  }
}

void Rivalry::advance_survey(bool several_have_work) {
  survey_->sample(several_have_work);
  if (survey_->is_hopeless()) return start_over();
  if (!survey_->is_complete()) return;
  costs_ = survey_->costs();
  const bool compete = survey_->found_competition();
  cycles_.clear();
  for (std::size_t tenant = 0; tenant < plan_.size(); ++tenant)
    cycles_.push_back(survey_->cycle_of(tenant).value_or(1));
  survey_.reset();
  mean_costs_.clear();
  round_ = {};
  bool has_long_kernel = false;
  for (measure::Costs& costs : costs_) {
    mean_costs_.push_back(costs.mean());
    round_ += costs.longest();
    if (!compete) continue;
    for (const Cost* cost : long_kernels(costs)) {
      log::debug(cost->kernel->name(), " competes, at ", std::lround(cost->alone.count()), " us a launch");
      cost->kernel->nanoseconds_per_block =
          static_cast<float>(1e3 * cost->alone.count() / static_cast<double>(cost->shape.grid.size()));
      services_.preparer.request({cost->kernel, cost->shape});
      wants_profile_ = wants_profile_ || !has_cupti_profile(cost);
      has_long_kernel = true;
    }
  }
  if (!has_long_kernel) return settle(plan_);
  stage_ = Stage::preparing;
  adopt(plan_);
}

void Rivalry::advance_preparing() {
  if (!advance_profile()) return;
  plan::Contest contest{.sms = services_.context.gpu.sms};
  for (measure::Costs& costs : costs_) {
    if (!std::ranges::all_of(long_kernels(costs), is_prepared)) return adopt(plan_);
    contest.tenants.push_back(describe_tenant(costs));
  }
  if (std::ranges::none_of(contest.tenants, &plan::Tenant::can_be_elastic)) return settle(plan_);
  if (services_.policy == Policy::equal) return settle(plan::equal_plan(contest));
  trials_.emplace(std::move(contest), round_, services_.budget);
  stage_ = Stage::searching;
  advance_search();
}

/// Returns whether there is nothing more to wait for.
bool Rivalry::advance_profile() {
  if (recording_) {
    const std::optional<measure::Reading> reading = window_.read();
    if ((reading && reading->fewest_marks >= kProfileMarks) || now_ - adopted_at_ > kLongestProfile) end_profile();
  } else if (wants_profile_) {
    const Profiler::Start start = services_.profiler.start(services_.context);
    recording_ = start == Profiler::Start::recording;
    wants_profile_ = start == Profiler::Start::later;
    now_ = registry::Clock::now();
    adopt(plan_);
    has_stale_notes_ = true;
  }
  return !recording_ && !wants_profile_;
}

void Rivalry::end_profile() {
  recording_ = false;
  const std::vector<measure::KernelRecord> records = services_.profiler.stop();
  log::debug("CUPTI gave ", records.size(), " records");
  for (measure::Costs& costs : costs_) apply_records(costs, records);
}

void Rivalry::advance_search() {
  const bool changed = trials_->advance(window_.read(), now_ - settled_at_);
  if (trials_->is_over()) return settle(trials_->plan());
  if (changed || !trials_->is_running()) adopt(trials_->plan());
}

void Rivalry::advance_settled() {
  // A tenant that waits for an event or a copy looks busy, but has no use for its share.
  if (now_ - std::ranges::min(last_finished_) > kBlockedAfter + kBlockedAfterRounds * round_) {
    log::debug("a stream is blocked");
    return plan::is_native(plan_) ? adopt(plan_) : start_over();
  }
  const std::optional<measure::Reading> reading = window_.read();
  if (!reading || reading->length < kCheckEvery || reading->fewest_marks < kMarksPerCheck) return;
  log::debug("progress:", plan::describe(reading->progress));
  if (usual_progress_.empty()) usual_progress_ = reading->progress;
  const bool unusual = differs(usual_progress_, reading->progress) || 4 * unknown_launches_ > launches_;
  unusual_windows_ = unusual ? unusual_windows_ + 1 : 0;
  if (unusual_windows_ < kUnusualWindows) return adopt(plan_);
  log::debug("the streams' work has changed");
  start_over();
}

void Rivalry::adopt(plan::Plan plan) {
  if (plan != plan_) {
    for (std::size_t tenant = 0; tenant < costs_.size(); ++tenant) record_share(costs_[tenant], plan[tenant]);
  }
  plan_ = std::move(plan);
  window_ = measure::Window(plan_.size());
  for (std::size_t tenant = 0; tenant < cycles_.size(); ++tenant) window_.set_cycle(tenant, cycles_[tenant]);
  adopted_at_ = settled_at_ = now_;
  last_finished_.assign(plan_.size(), now_);
  launches_ = unknown_launches_ = 0;
}

void Rivalry::settle(plan::Plan plan) {
  log::info("plan for ", plan.size(), " streams: ", plan::describe(plan));
  adopt(std::move(plan));
  trials_.reset();
  usual_progress_.clear();
  unusual_windows_ = 0;
  stage_ = Stage::settled;
}

void Rivalry::start_over() {
  survey_.reset();
  costs_.clear();
  adopt(plan::Plan(plan_.size()));
  stage_ = Stage::resting;
}

void Rivalry::resume(registry::Clock::time_point now) {
  now_ = now;
  adopt(stage_ == Stage::searching ? trials_->plan() : plan_);
}

void Rivalry::suspend(registry::Clock::time_point now) {
  if (recording_) end_profile();
  if (stage_ == Stage::surveying) start_over();
  if (stage_ == Stage::searching) trials_->interrupt(now - adopted_at_);
}

}  // namespace elastic::schedule
