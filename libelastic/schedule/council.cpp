#include "schedule/council.h"

#include <algorithm>
#include <limits>
#include <map>

#include "peers/board.h"
#include "schedule/pace.h"
#include "support/log.h"

namespace elastic::schedule {
namespace {

using peers::Message;
using peers::Name;

/// A survey that has begun may overdraw the budget by so much.
constexpr std::chrono::milliseconds kOverdraft{25};
/// Besides a round, for which each process drains its queue to attach CUPTI.
constexpr std::chrono::milliseconds kCostOfDoubt{10};

/// Lower goes first, and any stream of a latency-critical process before those of the others.
std::pair<bool, int> rank_of(const Message& message, const peers::Stream& stream) {
  return {!message.sender.is_urgent, stream.priority};
}

const peers::Sender& sender_of(const std::vector<Message>& messages, Name name) {
  return std::ranges::find(messages, name.process, [](const Message& each) { return each.sender.process; })->sender;
}

bool has_waiting_process(const std::vector<Message>& messages) {
  return std::ranges::any_of(messages, [](const Message& message) { return message.sender.may_wait; });
}

/// As within a process, but only for the sake of a tenant that cannot be rewritten: each trial of partitions stalls
/// every process, and can end in one of them being taken for stopped.
bool may_confine(const plan::Contest& contest) {
  return !contest.has_guests && 2 * contest.tenants.size() <= plan::kMostPartitions &&
         std::ranges::none_of(contest.tenants, [](const plan::Tenant& tenant) { return tenant.terms.cap < 1; }) &&
         !std::ranges::all_of(contest.tenants, &plan::Tenant::can_be_elastic);
}

}  // namespace

Assembly Assembly::of(const std::vector<Message>& messages) {
  std::pair lowest(false, std::numeric_limits<int>::min());
  for (const Message& message : messages) {
    for (const peers::Stream& stream : message.streams) lowest = std::max(lowest, rank_of(message, stream));
  }
  Assembly assembly;
  for (const Message& message : messages) {
    for (const peers::Stream& stream : message.streams) {
      const bool is_guest = rank_of(message, stream) < lowest;
      if (is_guest || !(stream.is_gone || stream.stands_aside))
        (is_guest ? assembly.guests : assembly.tenants).push_back({message.sender.process, stream.id});
      assembly.needs_room = assembly.needs_room || is_guest || stream.is_outranked;
    }
  }
  std::size_t room = peers::kMostVerdicts;
  bool spans_processes = false;
  for (std::vector<Name>* names : {&assembly.tenants, &assembly.guests}) {
    std::sort(names->begin(), names->end());
    names->resize(std::min(names->size(), room));
    room -= names->size();
    if (assembly.tenants.empty()) return {};
    for (const Name name : *names) spans_processes = spans_processes || name.process != assembly.tenants[0].process;
  }
  return spans_processes ? assembly : Assembly{};
}

Council::Council(Assembly assembly, const Setting& setting)
    : assembly_(std::move(assembly)),
      setting_(setting),
      seats_(assembly_.tenants.size()),
      guests_marks_(assembly_.guests.size()),
      plan_(seats_.size()),
      window_(seats_.size()) {}

peers::Ruling Council::advance(peers::Clock::time_point now, const std::vector<Message>& messages) {
  turn_ = now - std::exchange(now_, now);
  work_in_turn_ = {};
  for (std::size_t tenant = 0; tenant < seats_.size(); ++tenant)
    seats_[tenant].stream = peers::find(messages, assembly_.tenants[tenant]);
  const auto is_news = [](const Seat& seat) { return seat.stream->description.serial != seat.description.serial; };
  const bool confines_in_vain =
      has_waiting_process(messages) && std::ranges::any_of(contest_.tenants, &plan::Tenant::can_be_confined);
  if (stage_ > Stage::surveying && (confines_in_vain || std::ranges::any_of(seats_, is_news))) start_over();
  for (std::size_t tenant = 0; tenant < seats_.size(); ++tenant) take_marks(tenant);
  for (std::size_t guest = 0; guest < guests_marks_.size(); ++guest) {
    for (const peers::Mark& mark : guests_marks_[guest].take_new(*peers::find(messages, assembly_.guests[guest]))) {
      if (mark.wait > peers::Time(0) && stage_ > Stage::recalling) window_.add_wait(mark.end - mark.wait, mark.end);
    }
  }
  switch (stage_) {
    case Stage::resting:
    case Stage::surveying: advance_survey(messages); break;
    case Stage::recalling: advance_recalling(); break;
    case Stage::searching: advance_search(); break;
    case Stage::settled: advance_settled(); break;
  }
  return ruling();
}

void Council::take_marks(std::size_t tenant) {
  Seat& seat = seats_[tenant];
  for (const peers::Mark& mark : seat.marks.take_new(*seat.stream)) {
    if (stage_ == Stage::surveying) setting_.budget.add(-kCostOfMark);
    if (stage_ <= Stage::recalling) continue;
    // A formula's plan follows the queues, and nothing is decided by how it does.
    const bool counts = setting_.formula != nullptr || (mark.counts && mark.allotment == plan_[tenant]);
    for (std::uint32_t launch = 1; launch <= mark.launches; ++launch) {
      const bool is_last = launch == mark.launches;
      window_.add(tenant, {.marked = is_last, .end = mark.end}, is_last ? mark.work : peers::Time(), counts);
      steadiness_.count_launch(launch > mark.unknown_launches);
    }
    if (!counts) settled_at_ = now_;
    seat.last_finished = now_;
    work_in_turn_ += mark.work;
  }
}

void Council::advance_survey(const std::vector<Message>& messages) {
  // Only measuring can tell whether room serves a guest, and there may be none to measure.
  if (assembly_.needs_room && (setting_.formula != nullptr || assembly_.guests.empty())) return;
  if (std::ranges::all_of(seats_, &Seat::is_described)) {
    open_contest(messages);
    return advance_recalling();
  }
  const bool may_survey = setting_.budget.allows(stage_ == Stage::surveying ? -kOverdraft : kOverdraft * 0);
  const bool is_wanted = std::ranges::any_of(seats_, [](const Seat& seat) { return seat.stream->wants_survey; });
  stage_ = may_survey && is_wanted ? Stage::surveying : Stage::resting;
}

void Council::open_contest(const std::vector<Message>& messages) {
  // A process's weight is split among its streams, so that it gains nothing by having more.
  std::map<std::uint64_t, double> weights;
  for (std::size_t i = 0; i < seats_.size(); ++i)
    weights[assembly_.tenants[i].process] += seats_[i].stream->description.tenant.terms.weight;
  contest_ = setting_.contest;
  contest_.has_guests = assembly_.needs_room;
  plan::Record record{.kind = assembly_.needs_room ? plan::Record::Kind::room : plan::Record::Kind::processes,
                      .gpu = setting_.gpu,
                      .sms = contest_.sms};
  round_ = {};
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    const peers::Description& description = seats_[i].description = seats_[i].stream->description;
    Terms& terms = contest_.tenants.emplace_back(description.tenant).terms;
    terms.weight *= sender_of(messages, assembly_.tenants[i]).weight / weights[assembly_.tenants[i].process];
    record.tenants.push_back({{{{description.kernels.begin(), description.kernels.end()}}}, terms, description.cycle});
    round_ += description.round;
  }
  if (setting_.formula != nullptr || has_waiting_process(messages) || !may_confine(contest_)) {
    for (plan::Tenant& tenant : contest_.tenants) tenant.can_be_confined = false;
  }
  is_frozen_ = std::ranges::any_of(messages, [](const Message& message) { return message.sender.is_frozen; });
  question_.emplace(std::move(record));
  stage_ = Stage::recalling;
}

void Council::advance_recalling() {
  if (std::ranges::none_of(contest_.tenants, &plan::Tenant::can_make_room)) return settle(plan_);
  if (setting_.formula != nullptr) return settle(plan::plan_by(*setting_.formula, contest_));
  const measure::PlanStore::Answer answer = setting_.plans.recall(*question_);
  if (answer.is_pending) return;
  if (const std::optional<plan::Record>& record = answer.record;
      record && (is_frozen_ || !distrusts_record_) && record->suits(contest_)) {
    log::debug("the processes' plan is remembered");
    return settle(record->plan(), is_frozen_ ? plan::Progress() : record->progress(), record->baseline);
  }
  if (is_frozen_) return settle(plan::fallback_plan(contest_));
  distrusts_record_ = false;
  trials_.emplace(contest_, round_, setting_.budget);
  stage_ = Stage::searching;
  adopt(plan_);
}

/// A process with a short queue takes its share at once, and may then wait long for another's launches to take theirs.
bool Council::is_losing_while_queues_drain() {
  if (!trials_->is_running() || trials_->done().empty() || settled_at_ - adopted_at_ < blocked_after(round_))
    return false;
  const double native = plan::throughput_of(trials_->done().front().progress);
  if (native > 0) setting_.budget.add(work_in_turn_ / native - turn_);
  return !setting_.budget.allows(-kOverdraft - 2 * round_);
}

void Council::advance_search() {
  if (is_losing_while_queues_drain()) trials_->interrupt({});
  const std::size_t done_before = trials_->done().size();
  const bool changed = trials_->advance(window_, now_ - settled_at_);
  if (trials_->done().size() > done_before) note_progress(trials_->done().back().progress);
  if (!trials_->is_over()) {
    if (changed || !trials_->is_running()) adopt(trials_->plan());
    return;
  }
  const plan::Trial winner = trials_->latest_of(trials_->plan());
  plan::Record record = question_->record;
  record.set_outcome(contest_, winner.plan, winner.progress);
  record.baseline = trials_->baseline();
  setting_.plans.remember(record);
  settle(winner.plan, plan::is_native(winner.plan) ? plan::Progress() : winner.progress, record.baseline);
}

void Council::advance_settled() {
  // A process that has just been stopped is not yet known to be.
  const auto longest_wait = peers::kSilentAfter + blocked_after(round_);
  if (now_ - std::ranges::min(seats_, {}, &Seat::last_finished).last_finished > longest_wait)
    return plan::is_native(plan_) ? adopt(plan_) : doubt();
  if (setting_.formula != nullptr && !plan::is_native(plan_)) {
    for (std::size_t i = 0; i < seats_.size(); ++i)
      contest_.tenants[i].queued = seats_[i].stream->description.tenant.queued;
    plan_ = plan::plan_by(*setting_.formula, contest_);
  }
  const std::optional<measure::Reading> reading = window_.read();
  if (!reading || !Steadiness::is_long_enough(*reading)) return;
  log::debug("the processes' progress:", plan::describe(reading->progress));
  note_progress(reading->progress);
  if (!steadiness_.has_changed(*reading)) return adopt(plan_);
  if (is_frozen_ && steadiness_.delays_guests()) return settle(plan::fallback_plan(contest_));
  doubt();
}

peers::Ruling Council::ruling() const {
  peers::Ruling ruling;
  if (stage_ == Stage::surveying) ruling.stage = peers::Stage::surveying;
  if (stage_ == Stage::searching && trials_->is_running()) ruling.stage = peers::Stage::trying;
  if (stage_ == Stage::settled) ruling.stage = peers::Stage::settled;
  for (std::size_t i = 0; i < seats_.size(); ++i)
    ruling.verdicts.push_back({assembly_.tenants[i], plan_[i], false, seats_[i].doubted, seats_[i].progress});
  for (const Name guest : assembly_.guests) ruling.verdicts.push_back({.name = guest, .is_guest = true});
  return ruling;
}

void Council::adopt(plan::Plan plan) {
  plan_ = std::move(plan);
  window_ = measure::Window(seats_.size());
  for (std::size_t tenant = 0; tenant < seats_.size(); ++tenant) {
    window_.set_cycle(tenant, seats_[tenant].description.cycle);
    seats_[tenant].last_finished = now_;
  }
  adopted_at_ = settled_at_ = now_;
  steadiness_.start_window();
}

void Council::settle(plan::Plan plan, plan::Progress usual, const plan::Baseline& baseline) {
  steadiness_ = Steadiness::under(contest_, plan, std::move(usual), baseline);
  adopt(std::move(plan));
  trials_.reset();
  stage_ = Stage::settled;
}

void Council::note_progress(const plan::Progress& progress) {
  for (std::size_t tenant = 0; tenant < seats_.size(); ++tenant)
    seats_[tenant].progress = std::max(0.0, progress[tenant]);
}

void Council::start_over() {
  trials_.reset();
  adopt(plan::Plan(seats_.size()));
  stage_ = Stage::resting;
}

void Council::doubt() {
  log::debug("the processes' work has changed");
  for (Seat& seat : seats_) seat.doubted = seat.description.serial;
  distrusts_record_ = true;
  setting_.budget.add(-kCostOfDoubt - round_);
  start_over();
}

void Council::resume(peers::Clock::time_point now) {
  now_ = now;
  for (Seat& seat : seats_) seat.marks = {};
  guests_marks_.assign(guests_marks_.size(), {});
  adopt(stage_ == Stage::searching ? trials_->plan() : plan_);
}

void Council::suspend(peers::Clock::time_point now) {
  if (stage_ == Stage::searching) trials_->interrupt(now - adopted_at_);
}

}  // namespace elastic::schedule
