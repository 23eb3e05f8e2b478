#include "schedule/stream_profile.h"

#include <algorithm>
#include <atomic>
#include <map>

#include "measure/profile.h"
#include "schedule/timing.h"

namespace elastic::schedule {
namespace {

using measure::Cost;
using Attention = plan::Measure::Attention;

constexpr std::uint32_t kLaunchesAhead = 16;
constexpr std::size_t kMostReportedStreams = 64;

// A stream may get a new StreamProfile, whose profiles must not be taken for the last one's.
constinit std::atomic<std::uint32_t> serials{0};

plan::KernelSketch sketch_of(const Cost& cost) {
  return {cost.kernel->name() + (cost.has_own_size ? " (sized)" : ""), cost.shape.grid.size(), cost.shape.threads(),
          cost.alone.count() * cost.repeats, cost.launches};
}

bool has_cupti_profile(const Cost* cost) {
  registry::Tally& tally = *cost->kernel->tally;
  const std::lock_guard lock(tally.mutex);
  return tally.occupancy && tally.occupancy->source == report::Source::cupti;
}

/// The most of each resource that one of the stream's running and next launches asks for.
plan::Resources resources_queued(const measure::Probe& probe) {
  plan::Resources most{};
  for (std::uint32_t place = 0; place < kLaunchesAhead; ++place) {
    const measure::Note* note = probe.queued(place);
    if (note == nullptr || note->kernel == nullptr) continue;
    std::ranges::transform(measure::resources_asked(*note->kernel, note->shape), most, most.begin(), std::ranges::max);
  }
  return most;
}

}  // namespace

void StreamProfile::add(const measure::Note& note, bool tables_written) {
  ++launches_;
  if (survey_) survey_->add(note);
  if (command_.measure.attention == Attention::alone) notes_alone_.push_back(note);
  const std::optional<measure::GpuTime> cost = costs_.of(note);
  has_missed_kernels_ = profile_.is_complete && (has_missed_kernels_ || !cost);
  if (met_process_) overstatement_.add(note, cost);
  if (command_.role == plan::Role::none) return;
  work_in_company_ += cost.value_or(profile_.mean_launch);
  ++step_.launches;
  step_.work += cost.value_or(profile_.mean_launch);
  if (!cost) ++step_.unknown_launches;
  step_.counts = step_.counts && tables_written && !note.took_turn && !note.after_gap &&
                 note.assignment.serves(command_.assignment);
  const bool is_cut_short = !step_.counts || note.timed || command_.measure.attention == Attention::survey;
  if (!note.marked || (!is_cut_short && step_.launches < profile_.launches_per_step)) return;
  step_.end = note.end;
  step_.assignment = command_.assignment;
  if (note.timed) step_.wait = std::max(note.end - note.begin, measure::GpuTime());
  // The GPU stands still while a partition is made.
  steps_.push_back(
      std::exchange(step_, {.counts = note.assignment.is_confined() == command_.assignment.is_confined()}));
}

void StreamProfile::report(plan::Tenant& tenant, const measure::Probe& probe, double weight, const Labels& labels) {
  if (survey_) take(survey_->look());
  if (profile_.lacks_times) find_times();
  if (weight != weight_ || labels != labels_) {
    weight_ = weight;
    labels_ = labels;
    find_goals();
  }
  // New times would end the trials or the plan that it takes part in.
  if (const std::optional<double> factor = overstatement_.factor(); factor && !command_.is_planned()) {
    for (Cost* cost : costs_.ranked()) cost->alone /= *factor;
    profile_.serial = ++serials;
    describe();
    remember_times();
  }
  // Only a formula reads it, which may be another process's.
  const bool is_read = services_.options.policy != Policy::automatic || command_.scope == plan::Scope::processes;
  if (is_read && command_.stage == plan::Stage::settled && probe.queued(0) != nullptr)
    profile_.queued = resources_queued(probe);
  tenant.profile = profile_;
  tenant.assignment = command_.assignment;
  tenant.launches = launches_;
  tenant.finished = std::exchange(steps_, {});
}

void StreamProfile::take(Survey::Finding finding) {
  if (finding == Survey::Finding::none) return;
  if (!std::exchange(has_early_finding_, true)) profile_ = {.serial = ++serials};
  costs_ = survey_->costs();
  met_process_ = command_.scope == plan::Scope::processes;
  has_sound_times_ = has_sought_times_ = has_had_window_ = false;
  profile_.is_complete = finding == Survey::Finding::complete;
  describe();
  find_goals();
  measure::PlanFolder::key_of(times_as_plan()).copy(profile_.kernels.data(), profile_.kernels.size());
  if (profile_.is_complete) survey_.reset();
}

void StreamProfile::find_times() {
  has_sought_times_ = has_sought_times_ || recall_times();
  // Kernels whose times are stored need no whole survey.
  if (has_sound_times_) return survey_.reset();
  if (time_alone(costs_, notes_alone_)) take_sound_times();
}

void StreamProfile::forget() {
  // A survey that missed kernels may have seen only a part of a step.
  std::uint32_t notes = 0;
  for (const Cost* cost : costs_.ranked()) notes += cost->launches;
  fewest_notes_ = has_missed_kernels_ ? 2 * notes : 0;
  profile_ = {};
  costs_ = {};
  overstatement_ = {};
  survey_.reset();
}

void StreamProfile::describe() {
  measure::describe_stream(profile_, costs_);
  overstatement_ = {};
  profile_.lacks_times = met_process_ && !has_sound_times_;
  profile_.lacks_records =
      services_.options.may_attach_cupti() && !has_had_window_ &&
      (met_process_ ? profile_.lacks_times : !std::ranges::all_of(measure::long_kernels(costs_), has_cupti_profile));
  for (const Cost* cost : costs_.ranked()) {
    const std::lock_guard lock(cost->kernel->tally->mutex);
    std::vector<std::uint64_t>& streams = cost->kernel->tally->streams;
    if (streams.size() < kMostReportedStreams && std::ranges::count(streams, stream_) == 0) streams.push_back(stream_);
  }
}

void StreamProfile::find_goals() {
  const std::vector<Rule>& rules = services_.options.rules;
  std::vector<std::string> names;
  for (const Cost* cost : rules.empty() ? std::vector<Cost*>() : costs_.ranked()) names.push_back(cost->kernel->name());
  profile_.goals = goals_for(rules, stream_, names, labels_);
  if (weight_ != 0) profile_.goals.weight = weight_;
}

void StreamProfile::follow(const plan::Command& command, bool has_rivals) {
  if (command.role != command_.role || command.scope != command_.scope || command_.measure.attention == Attention::rest)
    step_ = {};
  if (command.role == plan::Role::none) work_in_company_ = {};
  if (command.measure.attention != Attention::alone) notes_alone_.clear();
  if (command.assignment != command_.assignment) {
    // The launch that is running has begun under another.
    step_.counts = false;
    note_share(command.assignment);
  }
  if (profile_.serial != 0 && command.measure.stale == profile_.serial) forget();
  const bool is_wanted = command.measure.attention == Attention::survey && !profile_.is_complete;
  if (!is_wanted || command.scope != command_.scope || command.needs_room != command_.needs_room) survey_.reset();
  if (is_wanted && !survey_) {
    survey_.emplace(has_rivals, fewest_notes_);
    has_early_finding_ = false;
  }
  if (command_.measure.attention != Attention::survey) launches_before_survey_ = launches_;
  command_ = command;
}

Pace StreamProfile::pace(bool looks_closely) const {
  const Attention attention = command_.measure.attention;
  Pace pace = Pace::of(profile_, work_in_company_, looks_closely || attention != Attention::loose);
  // Only a mark shows that a paused stream has drained.
  if (attention == Attention::alone || command_.queue == plan::Queue::paused)
    return {
        .launches_per_mark = 1, .shallow_launches = pace.shallow_launches, .least_queued = profile_.launches_per_step};
  // Its marks serve its rivals' surveys too. If it has launched so much meanwhile, they are slow and need fewer.
  if (attention == Attention::survey &&
      (!profile_.is_complete || launches_ - launches_before_survey_ < Survey::kMostNotes))
    return {.launches_per_mark = 1, .shallow_launches = pace.shallow_launches};
  if (attention == Attention::none || attention == Attention::rest) return {.least_queued = profile_.launches_per_step};
  if (command_.scope != plan::Scope::processes) return pace;
  // It takes longer to find that a process has left than that a stream has.
  pace.shallow_launches = std::max(pace.shallow_launches / 2, Pace::launches_of_step(profile_));
  pace.least_queued = profile_.launches_per_step;
  if (command_.stage == plan::Stage::settled)
    pace.least_queued = std::max(pace.least_queued, pace.shallow_launches / 2);
  return pace;
}

plan::TenantSketch StreamProfile::sketch() {
  plan::TenantSketch sketch{.launches_per_step = costs_.launches_per_step};
  for (const Cost* cost : costs_.ranked()) sketch.kernels.push_back(sketch_of(*cost));
  return sketch;
}

void StreamProfile::restore() {
  const std::optional<plan::TenantSketch> stored = std::exchange(stored_, std::nullopt);
  if (!stored) return;
  std::map<std::string, const plan::KernelSketch*> by_identity;
  for (const plan::KernelSketch& kernel : stored->kernels) by_identity[kernel.identity()] = &kernel;
  for (Cost* cost : costs_.ranked()) {
    const auto found = by_identity.find(sketch_of(*cost).identity());
    if (found == by_identity.end()) continue;
    const plan::KernelSketch& known = *found->second;
    cost->alone = measure::GpuTime(known.microseconds / cost->repeats * static_cast<double>(cost->shape.grid.size()) /
                                   static_cast<double>(known.blocks));
    cost->launches = known.launches;
  }
  costs_.launches_per_step = stored->launches_per_step;
  profile_.is_complete = true;
  describe();
}

plan::StoredPlan StreamProfile::times_as_plan() {
  return {.kind = plan::StoredPlan::Kind::stream, .gpu = gpu_.name, .sms = gpu_.sms, .tenants = {sketch()}};
}

bool StreamProfile::recall_times() {
  if (!met_process_ || has_sound_times_) return true;
  measure::PlanStore::Answer answer = services_.plans.recall(measure::PlanStore::Question(times_as_plan()));
  if (!answer.record) return !answer.is_pending;
  has_sound_times_ = true;
  keep(std::move(answer.record->tenants.front()));
  restore();
  return true;
}

void StreamProfile::remember_times() {
  if (!met_process_ || !has_sound_times_ || services_.plans.is_frozen()) return;
  plan::StoredPlan times = times_as_plan();
  times.set_outcome({.tenants = {profile_}}, {.winner = {plan::Plan(1), false, {1}}});
  services_.plans.remember(std::move(times));
}

void StreamProfile::take_sound_times() {
  has_sound_times_ = true;
  describe();
  remember_times();
}

void StreamProfile::end_preparation(std::uint32_t serial, const std::vector<plan::Offer>& offers) {
  describe();
  profile_.offers = {};
  std::ranges::copy(offers, profile_.offers.begin());
  profile_.prepared = serial;
}

/// For the report.
void StreamProfile::note_share(const plan::Assignment& assignment) {
  if (!assignment.is_elastic() && !assignment.is_confined()) return;
  const double of_each = static_cast<double>(assignment.share.of_each) / device::kWholeSm;
  for (const Cost* cost : assignment.is_confined() ? costs_.ranked() : measure::long_kernels(costs_)) {
    if (assignment.is_confined() ? !measure::can_be_confined(*cost->kernel, cost->shape) : !cost->kernel->has_forms())
      continue;
    const std::lock_guard lock(cost->kernel->tally->mutex);
    cost->kernel->tally->share = {assignment.share.sms, of_each, of_each * assignment.share.sms / gpu_.sms};
  }
}

}  // namespace elastic::schedule
