#include "schedule/envoy.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "measure/tenant.h"
#include "support/log.h"

namespace elastic::schedule {
namespace {

// In the survey, the marks of all other streams stand for one, which tells when this one's turns began.
constexpr std::size_t kOwn = 0;
constexpr std::size_t kRivals = 1;

constexpr std::chrono::seconds kLongestAwaited{2};
constexpr std::chrono::milliseconds kLongestTurn{10};
constexpr std::chrono::seconds kFirstAside{1};
constexpr std::chrono::seconds kLongestAside{64};

// A stream may get a new envoy, whose descriptions must not be taken for the last one's.
constinit std::atomic<std::uint32_t> descriptions{0};

}  // namespace

Envoy::Envoy(std::uint64_t stream, std::shared_ptr<registry::Context> context, const Services& services)
    : context_(std::move(context)),
      services_(services),
      report_{.id = stream, .wants_survey = true},
      plan_lookup_(services.plans, context_->gpu, plan::StoredPlan::Kind::stream) {}

Envoy::~Envoy() { pause(); }

void Envoy::pause() {
  if (study_) study_->interrupt();
}

bool Envoy::wants_short_queue() const {
  if (ruled_ == peers::Stage::settled) return verdict_->assignment.needs_shallow_queue();
  return !report_.stands_aside;
}

Pace Envoy::pace() const {
  if (ruled_ == peers::Stage::surveying) return {.launches_per_mark = 1, .pauses = courtesy_.pauses()};
  if (surveyed_.empty()) return {};
  Pace pace = Pace::of(surveyed_.front().costs.mean(), ruled_ == peers::Stage::trying || study_.has_value());
  // It takes longer to find that a process has left than that a stream has.
  pace.shallow_launches /= 2;
  pace.least_queued = static_cast<std::uint32_t>(surveyed_.front().cycle);
  if (ruled_ == peers::Stage::settled) pace.least_queued = std::max(pace.least_queued, pace.shallow_launches / 2);
  return pace;
}

void Envoy::add(const measure::Note& note, bool tables_written) {
  // Processes that attach CUPTI at the same time lose sight of each other for a moment, and the study must outlast
  // that.
  if (study_) study_->add(0, note);
  const std::optional<measure::GpuTime> cost = stage_ == Stage::described ? costs().of(note) : std::nullopt;
  overstatement_.add(note, cost);
  if (!verdict_) return;
  if (survey_) survey_->add(kOwn, note);
  if (note.marked) courtesy_.see_own_mark();
  ++next_mark_.launches;
  if (stage_ == Stage::described) {
    next_mark_.work += cost ? *cost : costs().mean();
    if (!cost) ++next_mark_.unknown_launches;
  }
  next_mark_.counts =
      next_mark_.counts && tables_written && !note.after_gap && note.assignment.serves(verdict_->assignment);
  if (!note.marked) return;
  next_mark_.end = note.end;
  next_mark_.assignment = verdict_->assignment;
  if (note.timed) next_mark_.wait = std::max(note.end - note.begin, peers::Time(0));
  // The GPU stands still while a partition is made.
  report_.add(std::exchange(next_mark_, {.counts = note.assignment.confined == verdict_->assignment.confined}));
}

void Envoy::add_rivals(const peers::Mark& mark) {
  courtesy_.see_rivals_mark();
  if (survey_ && has_rivals_) survey_->add(kRivals, {.marked = true, .end = mark.end});
}

void Envoy::see_queue(const measure::Probe& probe, bool is_queue_read) {
  report_.has_deep_queue = probe.is_deep();
  if (const auto asked = stage_ == Stage::described && is_queue_read ? resources_queued(probe) : std::nullopt)
    report_.description.tenant.queued = *asked;
  if (!has_confined_work_ && !(verdict_ && verdict_->assignment.confined)) return;
  std::uint32_t place = 0;
  while (probe.queued(place) != nullptr && !probe.queued(place)->assignment.confined) ++place;
  has_confined_work_ = probe.queued(place) != nullptr;
}

void Envoy::follow(const peers::Ruling& ruling, std::uint64_t own_process) {
  const auto own = std::ranges::find(ruling.verdicts, peers::Name{own_process, report_.id}, &peers::Verdict::name);
  const auto verdict = own == ruling.verdicts.end() ? std::nullopt : std::optional(*own);
  ruled_ = verdict ? ruling.stage : peers::Stage::resting;
  if (!verdict || !verdict_) next_mark_ = {};
  if (verdict && (!verdict_ || verdict->assignment != verdict_->assignment)) {
    // The launch that is running has begun under another.
    next_mark_.counts = false;
    if (stage_ == Stage::described) record_share(costs(), verdict->assignment);
  }
  verdict_ = verdict;
  if (verdict && stage_ == Stage::described && verdict->doubted == report_.description.serial) {
    plan_lookup_.distrust();
    forget();
  }
  const bool is_surveyed = ruled_ == peers::Stage::surveying && stage_ == Stage::unknown && !verdict->is_guest;
  const bool has_rivals = std::ranges::count(ruling.verdicts, false, &peers::Verdict::is_guest) > 1;
  if (std::exchange(has_rivals_, has_rivals) != has_rivals || !is_surveyed) survey_.reset();
  if (is_surveyed && !survey_) survey_.emplace(has_rivals ? 2 : 1);
}

void Envoy::advance(registry::Clock::time_point now, bool is_contended, const Traits& traits) {
  const auto passed = std::min<registry::Clock::duration>(now - std::exchange(now_, now), kLongestTurn);
  if (stage_ != Stage::described && verdict_ && !verdict_->is_guest) awaited_for_ += passed;
  if (awaited_for_ > kLongestAwaited) stand_aside("it takes too long to survey and prepare");
  if (stage_ == Stage::described && traits != traits_) forget();
  // A new description would end the trials or the plan that it takes part in.
  if (const std::optional<double> factor = overstatement_.factor(); factor && !verdict_) correct_times(*factor);
  courtesy_.look(now, survey_ && has_rivals_ && is_contended);
  if (survey_) advance_survey(is_contended, traits);
  if (stage_ == Stage::recalling) advance_recalling();
  if (stage_ == Stage::preparing) advance_preparing();
  report_.wants_survey = stage_ == Stage::unknown;
  if (stage_ == Stage::described || (stage_ == Stage::unknown && now >= aside_until_)) report_.stands_aside = false;
}

void Envoy::stand_aside(std::string_view why) {
  log::debug("stream ", report_.id, " is left out of the processes' plan for now: ", why);
  awaited_for_ = {};
  aside_for_ = std::clamp<registry::Clock::duration>(2 * aside_for_, kFirstAside, kLongestAside);
  aside_until_ = now_ + aside_for_;
  report_.stands_aside = true;
}

measure::GpuTime Envoy::round() const { return round_of(surveyed_.front().costs, surveyed_.front().cycle); }

void Envoy::advance_survey(bool is_contended, const Traits& traits) {
  survey_->sample(is_contended);
  if (!survey_->is_complete() && !survey_->is_hopeless()) return;
  if (survey_->is_complete() && survey_->found_competition()) {
    surveyed_ = {{std::move(survey_->costs()[kOwn]), survey_->cycle_of(kOwn).value_or(1)}};
    traits_ = traits;
    plan_lookup_.ask(surveyed_, true);
    stage_ = Stage::recalling;
  } else {
    stand_aside(survey_->is_hopeless() ? "its rivals finish nothing" : "it does not compete");
  }
  survey_.reset();
}

void Envoy::advance_recalling() {
  if (!plan_lookup_.is_answered()) return;
  plan_lookup_.trust();
  plan_lookup_.restore(surveyed_);
  has_sound_times_ = plan_lookup_.record().has_value();
  record_stream(costs(), report_.id);
  // Launches cannot take turns across processes, so only CUPTI can improve on the survey's times.
  if (!plan_lookup_.record() && !services_.plans.is_frozen())
    study_.emplace(*context_, services_, surveyed_, round(), Study::Wanted{.profile = true});
  stage_ = Stage::preparing;
}

void Envoy::advance_preparing() {
  if (study_) study_->advance(now_);
  if (study_ && study_->is_over()) {
    has_sound_times_ = study_->has_records();
    study_.reset();
  }
  const std::vector<measure::Cost*> kernels = long_kernels(costs());
  for (const measure::Cost* cost : kernels) {
    if (!cost->kernel->requested) request_forms(*cost, services_.preparer);
  }
  using Readiness = launch::Preparer::Readiness;
  // The driver makes no green context once PM sampling has begun.
  const bool may_confine = !services_.options.pm_sampling && is_in_the_way(costs());
  const Readiness partitions = may_confine ? services_.preparer.request_partitions(context_, {}) : Readiness::never;
  if (!study_ && partitions != Readiness::pending && std::ranges::all_of(kernels, is_prepared)) {
    describe(partitions == Readiness::ready);
    if (!plan_lookup_.record()) remember();
  }
}

void Envoy::give_up_confinement() {
  if (!std::exchange(report_.description.tenant.can_be_confined, false)) return;
  report_.description.serial = ++descriptions;
}

void Envoy::describe(bool has_partitions) {
  for (const measure::Cost* cost : long_kernels(costs())) request_forms(*cost, services_.preparer);
  peers::Description& description = report_.description;
  description = {.serial = ++descriptions,
                 .tenant = describe_tenant(costs()),
                 .cycle = static_cast<std::uint32_t>(surveyed_.front().cycle),
                 .round = round()};
  description.tenant.terms = terms_of(costs(), report_.id, traits_, services_.options.rules);
  description.tenant.can_be_confined = has_partitions && can_be_confined(costs());
  plan_lookup_.key().copy(description.kernels.data(), description.kernels.size());
  overstatement_ = {};
  next_mark_ = {};
  awaited_for_ = aside_for_ = {};
  stage_ = Stage::described;
}

void Envoy::remember() {
  if (services_.plans.is_frozen() || !has_sound_times_) return;
  plan_lookup_.learn(surveyed_, {.tenants = {report_.description.tenant}}, {.winner = {plan::Plan(1), false, {1}}});
}

void Envoy::correct_times(double factor) {
  for (measure::Cost* cost : costs().ranked()) cost->alone /= factor;
  describe(report_.description.tenant.can_be_confined);
  remember();
}

void Envoy::forget() {
  overstatement_ = {};
  plan_lookup_.forget_question();
  surveyed_.clear();
  report_.description = {};
  stage_ = Stage::unknown;
}

}  // namespace elastic::schedule
