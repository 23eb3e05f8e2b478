#include "schedule/council.h"

#include <algorithm>
#include <limits>
#include <map>

#include "peers/board.h"
#include "schedule/pace.h"

namespace elastic::schedule {
namespace {

using peers::Message;
using peers::Name;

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
      is_quick_(setting.starts_hastily) {}

peers::Ruling Council::advance(peers::Clock::time_point now, const std::vector<Message>& messages) {
  turn_ = now - std::exchange(now_, now);
  work_in_turn_ = {};
  for (std::size_t tenant = 0; tenant < seats_.size(); ++tenant)
    seats_[tenant].stream = peers::find(messages, assembly_.tenants[tenant]);
  const auto is_news = [](const Seat& seat) { return seat.stream->description.serial != seat.description.serial; };
  const bool confines_in_vain =
      has_waiting_process(messages) && std::ranges::any_of(case_.contest.tenants, &plan::Tenant::can_be_confined);
  if (stage_ > Stage::surveying && (confines_in_vain || std::ranges::any_of(seats_, is_news))) start_over();
  if (arbiter_) arbiter_->begin_turn(now);
  for (std::size_t tenant = 0; tenant < seats_.size(); ++tenant) take_marks(tenant);
  for (std::size_t guest = 0; guest < guests_marks_.size(); ++guest) {
    for (const peers::Mark& mark : guests_marks_[guest].take_new(*peers::find(messages, assembly_.guests[guest]))) {
      if (mark.wait > peers::Time(0) && arbiter_) arbiter_->add_guests_wait(mark.end - mark.wait, mark.end);
    }
  }
  switch (stage_) {
    case Stage::resting:
    case Stage::surveying: advance_survey(messages); break;
    case Stage::recalling: advance_recalling(); break;
    case Stage::arbitrating: advance_arbiter(); break;
  }
  return ruling();
}

void Council::take_marks(std::size_t tenant) {
  Seat& seat = seats_[tenant];
  for (const peers::Mark& mark : seat.marks.take_new(*seat.stream)) {
    if (stage_ == Stage::surveying) setting_.budget.add(-kCostOfMark);
    if (!arbiter_) continue;
    // A formula's plan follows the queues, and nothing is decided by how it does.
    const bool counts = setting_.formula != nullptr || (mark.counts && mark.assignment == arbiter_->plan()[tenant]);
    for (std::uint32_t launch = 1; launch <= mark.launches; ++launch) {
      const bool is_last = launch == mark.launches;
      arbiter_->add(tenant, {.marked = is_last, .end = mark.end}, is_last ? mark.work : peers::Time(), counts,
                    launch > mark.unknown_launches);
    }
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
  const bool may_survey = setting_.budget.allows(stage_ == Stage::surveying ? -Budget::kOverdraft : peers::Time());
  const bool is_wanted = std::ranges::any_of(seats_, [](const Seat& seat) { return seat.stream->wants_survey; });
  stage_ = may_survey && is_wanted ? Stage::surveying : Stage::resting;
}

void Council::open_contest(const std::vector<Message>& messages) {
  // A process's weight is split among its streams, so that it gains nothing by having more.
  std::map<std::uint64_t, double> weights;
  for (std::size_t i = 0; i < seats_.size(); ++i)
    weights[assembly_.tenants[i].process] += seats_[i].stream->description.tenant.terms.weight;
  // A process that has just been stopped is not yet known to be.
  case_ = {.contest = setting_.contest, .silent_for = peers::kSilentAfter, .formula = setting_.formula};
  plan::Contest& contest = case_.contest;
  contest.has_guests = assembly_.needs_room;
  contest.is_quick = is_quick_;
  plan::StoredPlan record{
      .kind = assembly_.needs_room ? plan::StoredPlan::Kind::room : plan::StoredPlan::Kind::processes,
      .gpu = setting_.gpu,
      .sms = contest.sms};
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    const peers::Description& description = seats_[i].description = seats_[i].stream->description;
    Terms& terms = contest.tenants.emplace_back(description.tenant).terms;
    terms.weight *= sender_of(messages, assembly_.tenants[i]).weight / weights[assembly_.tenants[i].process];
    const plan::KernelSketch all{.name = {description.kernels.begin(), description.kernels.end()},
                                 .microseconds = std::max(1.0, description.round.count())};
    record.tenants.push_back({{all}, terms, description.cycle});
    case_.cycles.push_back(description.cycle);
    case_.round += description.round;
  }
  if (setting_.formula != nullptr || has_waiting_process(messages) || !may_confine(contest)) {
    for (plan::Tenant& tenant : contest.tenants) tenant.can_be_confined = false;
  }
  case_.is_frozen = std::ranges::any_of(messages, [](const Message& message) { return message.sender.is_frozen; });
  question_.emplace(std::move(record));
  stage_ = Stage::recalling;
}

void Council::advance_recalling() {
  if (setting_.formula == nullptr && (case_.is_frozen || !distrusts_record_)) {
    measure::PlanStore::Answer answer = setting_.plans.recall(*question_);
    if (answer.is_pending) return;
    case_.record = std::move(answer.record);
    // Progress is counted in a stream's times alone, which may have been corrected since.
    for (std::size_t i = 0; case_.record && i < seats_.size(); ++i) {
      plan::TenantSketch& then = case_.record->tenants[i];
      then.progress *= question_->record.tenants[i].kernels.front().microseconds / then.kernels.front().microseconds;
    }
  }
  arbiter_.emplace(case_, setting_.budget, now_);
  stage_ = Stage::arbitrating;
  advance_arbiter();
}

void Council::advance_arbiter() {
  for (std::size_t i = 0; i < seats_.size(); ++i) arbiter_->see_queue(i, seats_[i].stream->description.tenant.queued);
  arbiter_->charge_for_draining(work_in_turn_, turn_);
  const Arbiter::News news = arbiter_->advance(
      now_, std::ranges::any_of(seats_, [](const Seat& seat) { return seat.stream->has_deep_queue; }));
  for (std::size_t i = 0; i < news.progress.size(); ++i) seats_[i].progress = std::max(0.0, news.progress[i]);
  if (news.verdict) {
    plan::StoredPlan record = question_->record;
    record.set_outcome(case_.contest, *news.verdict);
    setting_.plans.remember(std::move(record));
    distrusts_record_ = false;
  }
  if (!news.why_doubted.empty()) doubt();
}

peers::Ruling Council::ruling() const {
  peers::Ruling ruling;
  if (stage_ == Stage::surveying) ruling.stage = peers::Stage::surveying;
  if (arbiter_ && arbiter_->is_trying()) ruling.stage = peers::Stage::trying;
  if (arbiter_ && arbiter_->is_settled()) ruling.stage = peers::Stage::settled;
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    ruling.verdicts.push_back({assembly_.tenants[i], arbiter_ ? arbiter_->plan()[i] : plan::Assignment(), false,
                               seats_[i].doubted, seats_[i].progress});
  }
  for (const Name guest : assembly_.guests) ruling.verdicts.push_back({.name = guest, .is_guest = true});
  return ruling;
}

void Council::start_over() {
  arbiter_.reset();
  stage_ = Stage::resting;
}

void Council::doubt() {
  for (Seat& seat : seats_) seat.doubted = seat.description.serial;
  distrusts_record_ = true;
  // Another quick search could be lucky in the same way.
  is_quick_ = is_quick_ && !arbiter_->is_provisional();
  setting_.budget.add(-kCostOfDoubt - case_.round);
  start_over();
}

void Council::resume(peers::Clock::time_point now) {
  now_ = now;
  for (Seat& seat : seats_) seat.marks = {};
  guests_marks_.assign(guests_marks_.size(), {});
  if (arbiter_) arbiter_->resume(now);
}

void Council::suspend(peers::Clock::time_point now) {
  if (arbiter_) arbiter_->suspend(now);
}

}  // namespace elastic::schedule
