#include "schedule/rivalry.h"

#include <algorithm>

#include "measure/tenant.h"
#include "support/log.h"

namespace elastic::schedule {
namespace {

using namespace std::chrono_literals;
using measure::Cost;
using measure::GpuTime;
using Kind = plan::StoredPlan::Kind;
using Readiness = launch::Preparer::Readiness;

constexpr auto kHeldUpAfter = 5ms;
// Kernels from the cache are loaded sooner.
constexpr auto kCompilerIsAtWorkAfter = 30ms;

}  // namespace

Rivalry::Rivalry(Cast cast, std::shared_ptr<registry::Context> context, const Services& services, Budget& budget)
    : cast_(std::move(cast)),
      context_(std::move(context)),
      services_(services),
      budget_(budget),
      formula_(plan::formula_of(services.options.policy)),
      plan_(cast_.streams.size()),
      plan_lookup_(services.plans, context_->gpu, cast_.has_guests ? Kind::room : Kind::streams),
      partitions_(context_, services.preparer, budget),
      is_quick_(services.options.starts_hastily) {}

bool Rivalry::is_measuring() const {
  return stage_ == Stage::surveying || (study_ && study_->is_measuring()) || (arbiter_ && arbiter_->is_trying());
}

Pace Rivalry::pace(std::size_t tenant) const {
  if (stage_ == Stage::resting || stage_ == Stage::recalling) return {};
  if (stage_ == Stage::surveying) return {.launches_per_mark = 1};
  // Beside a long launch, the marks also tell when a stream has stopped.
  const bool looks_closely =
      is_measuring() || (arbiter_ && std::ranges::any_of(arbiter_->contest().tenants, &plan::Tenant::is_long));
  const std::size_t rival = (tenant + 1) % plan_.size();
  Pace pace = Pace::of(mean_costs_[tenant], looks_closely);
  if (study_ && study_->is_timing()) pace.launches_per_mark = 1;
  pace.rival = cast_.streams[rival];
  pace.launches_per_rivals_launch = static_cast<float>(mean_costs_[rival] / mean_costs_[tenant]);
  return pace;
}

std::chrono::microseconds Rivalry::time_between_waits() const {
  if (arbiter_ && arbiter_->is_trying()) return kBetweenWaitsOnTrial;
  return plan::is_native(plan_) ? 0us : kBetweenWaits;
}

void Rivalry::add(std::size_t tenant, const measure::Note& note, bool tables_written) {
  if (stage_ == Stage::resting || stage_ == Stage::recalling) return;
  if (stage_ == Stage::surveying) {
    survey_->add(tenant, note);
    budget_.add(-kCostOfMark);
    return;
  }
  if (study_) return study_->add(tenant, note);
  if (!arbiter_) return;
  const std::optional<GpuTime> cost = tenants_[tenant].costs.of(note);
  const bool follows_queues = formula_ != nullptr && note.assignment.elastic;
  const bool counts = follows_queues || (tables_written && !note.took_turn && note.assignment.serves(plan_[tenant]));
  arbiter_->add(tenant, note, cost.value_or(mean_costs_[tenant]), counts, cost.has_value());
}

void Rivalry::add_guests(const measure::Note& note) {
  if (arbiter_ && note.timed && time_between_waits() != 0us) arbiter_->add_guests_wait(note.begin, note.end);
}

void Rivalry::see_queue(std::size_t tenant, const measure::Probe& probe) {
  has_deep_queue_ = has_deep_queue_ || probe.is_deep();
  if (formula_ == nullptr || !arbiter_) return;
  if (const std::optional<plan::Resources> asked = resources_queued(probe)) arbiter_->see_queue(tenant, *asked);
}

void Rivalry::advance(registry::Clock::time_point now, bool is_contended) {
  // While the planner was held up, as behind the gate, it could see no launch end.
  if (arbiter_ && now - now_ > kHeldUpAfter) arbiter_->overlook_until(now);
  now_ = now;
  if (arbiter_) see_to_partitions();
  switch (stage_) {
    case Stage::resting:
      if (!is_contended || !budget_.allows()) break;
      survey_.emplace(plan_.size());
      stage_ = Stage::surveying;
      break;
    case Stage::surveying: advance_survey(is_contended); break;
    case Stage::recalling: advance_recalling(); break;
    case Stage::preparing: advance_preparing(); break;
    case Stage::arbitrating: advance_arbiter(); break;
  }
  has_deep_queue_ = false;
}

void Rivalry::see_to_partitions() {
  if (partitions_.is_pending()) arbiter_->wait_for_partitions(now_);
  const bool may_come = partitions_.renew(plan_, now_);
  if (may_come && !partitions_.is_overdue(now_, round_)) return;
  partitions_.withdraw();
  if (may_come && arbiter_->is_trying()) return arbiter_->abandon_trial();
  plan_lookup_.distrust();
  start_over("the plan's partitions could not be had");
}

void Rivalry::advance_survey(bool is_contended) {
  survey_->sample(is_contended);
  if (survey_->is_hopeless()) return start_over();
  const bool is_complete = survey_->is_complete();
  if (is_complete || survey_->has_doubled()) take_stock(is_complete);
  // Kernels that have met before need no further survey.
  if (!is_complete && !(plan_lookup_.is_answered() && plan_lookup_.record())) return;
  survey_.reset();
  stage_ = Stage::recalling;
  advance_recalling();
}

void Rivalry::take_stock(bool is_complete) {
  competes_ = survey_->found_competition();
  tenants_.clear();
  for (measure::Costs& costs : survey_->costs()) {
    const std::size_t tenant = tenants_.size();
    const Terms terms = terms_of(costs, cast_.streams[tenant], cast_.traits[tenant], services_.options.rules);
    tenants_.push_back({std::move(costs), survey_->cycle_of(tenant).value_or(1), terms});
  }
  plan_lookup_.forget_question();
  if (!competes_ || formula_ != nullptr) return;
  plan_lookup_.ask(tenants_, is_complete);
  // Reading the PTX takes about as long as the rest of the survey, and holds nobody up.
  const auto may_gain = [](Surveyed& tenant) { return is_in_the_way(tenant.costs); };
  if (!services_.plans.is_frozen() && !cast_.has_guests && std::ranges::any_of(tenants_, may_gain))
    services_.preparer.request_vetting();
}

void Rivalry::advance_recalling() {
  if (!plan_lookup_.is_answered()) return;
  plan_lookup_.trust();
  plan_lookup_.restore(tenants_);
  sum_up_costs();
  for (std::size_t tenant = 0; competes_ && tenant < tenants_.size(); ++tenant) {
    record_stream(tenants_[tenant].costs, cast_.streams[tenant]);
  }
  if (!competes_) return open_case({.why_no_room = "the streams do not keep each other waiting"});
  if (!request_kernels())
    return open_case({.why_no_room = "no kernel is long and large enough to gain, or plans are frozen"});
  stage_ = Stage::preparing;
  requested_at_ = now_;
  advance_preparing();
}

void Rivalry::sum_up_costs() {
  mean_costs_.clear();
  round_ = {};
  for (const Surveyed& tenant : tenants_) {
    mean_costs_.push_back(tenant.costs.mean());
    round_ += round_of(tenant.costs, tenant.cycle);
  }
}

/// Returns whether there are any that a plan could use.
bool Rivalry::request_kernels() {
  const std::optional<plan::StoredPlan>& record = plan_lookup_.record();
  const bool may_search = formula_ != nullptr || !services_.plans.is_frozen();
  if (!may_search && (cast_.has_guests || !is_capped()) && (!record || plan::is_native(record->plan()))) return false;

  std::vector<const Cost*> kernels;
  for (Surveyed& tenant : tenants_) std::ranges::copy(long_kernels(tenant.costs), std::back_inserter(kernels));
  if (cast_.has_guests && std::ranges::none_of(kernels, has_long_blocks)) return false;
  const bool may_gain =
      !kernels.empty() ||
      (may_confine() && std::ranges::any_of(tenants_, [](Surveyed& tenant) { return is_in_the_way(tenant.costs); }));
  // A remembered plan's partitions come first, so that one closing of the gate serves them and the kernels.
  if (may_gain && may_confine())
    services_.preparer.request_partitions(context_,
                                          record ? plan::partitions_of(record->plan()) : std::vector<device::Share>());
  for (const Cost* cost : kernels) request_forms(*cost, services_.preparer);
  // Attaching CUPTI closes the gate once more, and turns hold streams up, which a guest would feel.
  if (may_gain && may_search && !record && !cast_.has_guests) {
    const bool is_in_haste = is_quick_ && tenants_.size() == 2 && !is_capped() && !services_.options.pm_sampling;
    study_.emplace(*context_, services_, tenants_, round_,
                   Study::Wanted{.profile = !std::ranges::all_of(kernels, has_cupti_profile),
                                 .timing = formula_ == nullptr,
                                 .is_in_haste = is_in_haste});
  }
  return may_gain;
}

bool Rivalry::is_capped() const {
  return std::ranges::any_of(tenants_, [](const Surveyed& tenant) { return tenant.terms.cap < 1; });
}

/// A confined stream's launches may still run native, past a cap. The driver makes no green context once PM sampling
/// has begun. Trials need the partitions of two plans at once.
bool Rivalry::may_confine() const {
  return formula_ == nullptr && !cast_.has_guests && !is_capped() && !services_.options.pm_sampling &&
         2 * plan_.size() <= plan::kMostPartitions;
}

void Rivalry::advance_preparing() {
  if (study_ && study_->advance(now_)) request_long_kernels();
  if (study_ && !study_->is_over()) return;
  std::optional<plan::Contest> contest = contest_once_prepared();
  if (!contest) {
    if (study_ && now_ - requested_at_ > kCompilerIsAtWorkAfter) study_->make_up_profile();
    return;
  }
  owes_profile_ = study_ && study_->has_put_off_profile();
  study_.reset();
  contest->incumbent = std::exchange(incumbent_, {});
  open_case({.contest = *std::move(contest)});
}

std::optional<plan::Contest> Rivalry::contest_once_prepared() {
  plan::Contest contest = measure::contest_on(context_->gpu);
  contest.has_guests = cast_.has_guests;
  contest.is_quick = is_quick_ && incumbent_.empty();
  const Readiness partitions = may_confine() ? services_.preparer.request_partitions(context_, {}) : Readiness::never;
  if (partitions == Readiness::pending) return std::nullopt;
  for (Surveyed& tenant : tenants_) {
    if (!std::ranges::all_of(long_kernels(tenant.costs), is_prepared)) return std::nullopt;
    contest.tenants.push_back(describe_tenant(tenant.costs));
    contest.tenants.back().terms = tenant.terms;
    contest.tenants.back().can_be_confined = partitions == Readiness::ready && can_be_confined(tenant.costs);
  }
  return contest;
}

/// The full search begins with native launches anyway, and those are what CUPTI must see.
void Rivalry::profile_before_full_search() {
  incumbent_ = arbiter_->contest().incumbent;
  arbiter_.reset();
  partitions_.withdraw();
  plan_ = plan::Plan(plan_.size());
  study_.emplace(*context_, services_, tenants_, round_, Study::Wanted{.profile = true, .keeps_times = true});
  stage_ = Stage::preparing;
}

/// A kernel that ends just after another stream's looks short to the survey, and may only later turn out to be long.
void Rivalry::request_long_kernels() {
  sum_up_costs();
  for (Surveyed& tenant : tenants_) {
    for (const Cost* cost : long_kernels(tenant.costs)) request_forms(*cost, services_.preparer);
  }
}

/// Adds what does not depend on the contest.
void Rivalry::open_case(Arbiter::Case opened) {
  opened.round = round_;
  opened.formula = formula_;
  opened.record = plan_lookup_.record();
  opened.is_frozen = services_.plans.is_frozen();
  for (const Surveyed& tenant : tenants_) opened.cycles.push_back(tenant.cycle);
  arbiter_.emplace(std::move(opened), budget_, now_);
  stage_ = Stage::arbitrating;
  advance_arbiter();
}

void Rivalry::advance_arbiter() {
  registry::Journal& journal = services_.registry.journal();
  Arbiter::News news = arbiter_->advance(now_, has_deep_queue_);
  if (!news.progress.empty()) journal.note_progress(cast_.streams, news.progress);
  if (news.tried) {
    journal.note_decision(cast_.streams, "tried " + plan::describe(*news.tried),
                          "progress was" + plan::describe(news.progress));
  }
  if (news.verdict) plan_lookup_.learn(tenants_, arbiter_->contest(), *news.verdict);
  if (!news.why_doubted.empty()) {
    // Another quick search could be lucky in the same way.
    is_quick_ = is_quick_ && !arbiter_->is_provisional();
    plan_lookup_.distrust();
    return start_over(std::move(news.why_doubted));
  }
  if (owes_profile_ && !arbiter_->contest().incumbent.empty()) return profile_before_full_search();
  show(arbiter_->plan());
  if (news.why_settled.empty()) return;
  journal.note_decision(cast_.streams, "settled on " + plan::describe(plan_), std::move(news.why_settled));
  log::info("plan for ", plan_.size(), " streams: ", plan::describe(plan_));
}

void Rivalry::show(const plan::Plan& plan) {
  if (plan == plan_) return;
  for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) record_share(tenants_[tenant].costs, plan[tenant]);
  plan_ = plan;
}

void Rivalry::start_over(std::string why) {
  if (!why.empty()) services_.registry.journal().note_decision(cast_.streams, "started over", std::move(why));
  arbiter_.reset();
  survey_.reset();
  tenants_.clear();
  owes_profile_ = false;
  partitions_.withdraw();
  plan_lookup_.forget_question();
  plan_ = plan::Plan(plan_.size());
  stage_ = Stage::resting;
}

void Rivalry::resume(registry::Clock::time_point now) {
  now_ = now;
  if (!arbiter_) return;
  arbiter_->resume(now);
  show(arbiter_->plan());
}

void Rivalry::suspend(registry::Clock::time_point now) {
  if (study_ && study_->interrupt()) request_long_kernels();
  partitions_.withdraw();
  if (stage_ == Stage::surveying) start_over();
  if (arbiter_) arbiter_->suspend(now);
}

}  // namespace elastic::schedule
