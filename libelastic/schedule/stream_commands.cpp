// Puts the planner's commands in force for a context's streams.

#include <algorithm>

#include "launch/workspace/workspace.h"
#include "plan/room.h"
#include "schedule/stream_monitor.h"

namespace elastic::schedule {
namespace {

using plan::Assignment;
using plan::Command;
using plan::Duration;

constexpr std::chrono::microseconds kTurnBesideLongLaunch{450};
// Of a group's streams together, while they are held: what a host that feeds them step by step has queued anyway.
constexpr Duration kWorkAhead = std::chrono::milliseconds(8);
constexpr std::uint32_t kLaunchesAheadOfSurvey = 8;
// With a load behind it, such a call takes under 10 ms.
constexpr Duration kShortHold = std::chrono::milliseconds(3);

report::Outcome outcome_of(const StreamProfile& stream) {
  const Command& command = stream.command();
  return {stream.profile().step, command.best.mechanism, message_of(command.cause),
          command.stage >= plan::Stage::settled};
}

}  // namespace

Duration StreamMonitor::follow(std::span<const Command> commands, bool has_credit) {
  commands_.assign(commands.begin(), commands.end());
  Duration next = context_->limits_queues(now_) ? plan::kTurnWhileMeasuring : plan::kTurn;
  plan::Plan plan;
  Duration round{};
  Duration queued{};
  Duration longest_period{};
  for (auto& [id, member] : members_) {
    const auto found = std::ranges::find(commands_, plan::TenantId{0, id}, &Command::tenant);
    const Command command = found == commands_.end() ? Command{{0, id}} : *found;
    member.profile->follow(
        command, std::ranges::any_of(commands_, [&](const Command& other) { return other.is_rival_of(command); }));
    next = std::min(next, command.wake_after());
    plan.push_back(command.assignment);
    round += member.profile->profile().step;
    // Until then the profile may be far too short. Later, a trial that starves a stream would prolong the holds.
    if (command.stage < plan::Stage::searching) longest_period = std::max(longest_period, member.probe->period());
    queued += member.probe->depth() * member.profile->profile().mean_launch;
  }
  context_->queued_work = std::chrono::ceil<registry::Clock::duration>(queued);
  // Queues shrink only if each call is held for longer than its launch runs. Other processes' launches are unknown.
  context_->longest_hold =
      has_other_processes()
          ? registry::Clock::duration()
          : std::chrono::ceil<registry::Clock::duration>(std::max({kShortHold, 2 * round, 2 * longest_period}));
  prepare();
  if (std::ranges::any_of(preparations_, &Preparation::is_measuring)) next = plan::kTurnWhileMeasuring;
  partitions_.renew(plan::partitions_of(plan), now_, round, has_credit);
  apply();
  const auto holding = has_other_processes() ? registry::Holding::for_processes : registry::Holding::among_equals;
  const bool holds = std::ranges::any_of(members_, [this](const auto& each) { return is_held(each.second); });
  context_->holding = holds ? holding : registry::Holding::none;
  for (const auto& [id, member] : members_) member.stream->is_commanded = true;
  next = std::min(next, regrow());
  release_idle_for(registry::kAloneAfter);
  if (failed_ || (members_.size() < 2 && !has_other_processes())) release_idle_for({});
  return next;
}

Preparation* StreamMonitor::preparation_of(const StreamProfile& profile) {
  const auto found = std::ranges::find_if(preparations_, [&](const Preparation& each) { return each.has(profile); });
  return found == preparations_.end() ? nullptr : &*found;
}

void StreamMonitor::drop_preparation_of(const StreamProfile& profile) {
  preparations_.remove_if([&](const Preparation& each) { return each.has(profile); });
}

void StreamMonitor::prepare() {
  if (failed_) preparations_.clear();
  for (const auto& [id, member] : members_) {
    const StreamProfile& profile = *member.profile;
    const std::uint32_t serial = profile.command().prepare.serial;
    if (serial == 0 || serial == profile.profile().prepared || preparation_of(profile) != nullptr) continue;
    std::vector<std::shared_ptr<StreamProfile>> together;
    for (const auto& [other_id, other] : members_) {
      if (other.command().prepare.serial != serial) continue;
      together.push_back(other.profile);
      drop_preparation_of(*other.profile);
    }
    if (preparations_.emplace_back(std::move(together), context_, services_).advance(now_)) preparations_.pop_back();
  }
}

bool StreamMonitor::leaves_room_for(plan::Scope scope) const {
  return std::ranges::any_of(commands_, [scope](const Command& each) {
    return each.scope == scope && (scope == plan::Scope::streams ? each.needs_room : each.role == plan::Role::latency);
  });
}

Assignment StreamMonitor::assignment_of(const Member& member) const {
  if (member.command().is_planned()) return member.command().assignment;
  Assignment last = member.stream->assignment;
  if (last.leaves_room && member.idle_detector.is_gone() && has_other_processes()) return last;
  // Only native launches make way for another process's latency tenants.
  if (leaves_room_for(plan::Scope::processes)) return {};
  if (member.stream->is_outranked()) {
    // It keeps its room through a pause.
    const auto goes_first = [&](const auto& entry) { return entry.second.stream->priority < member.stream->priority; };
    const bool is_kept =
        last.leaves_room && !leaves_room_for(plan::Scope::streams) && std::ranges::any_of(members_, goes_first);
    return is_kept ? last : Assignment();
  }
  // A stream without rivals stays elastic until it is alone: if they come back, its queued launches can still shrink.
  if (last.grows) last = {.mechanism = Mode::loop};
  if (!last.is_elastic()) return {};
  last.share = device::whole_gpu(context_->gpu.sms);
  last.exact = last.urgent = false;
  return last;
}

bool StreamMonitor::has_company(const Member& member) const {
  return std::ranges::any_of(
      members_, [&](const auto& each) { return &each.second != &member && !each.second.idle_detector.is_gone(); });
}

bool StreamMonitor::is_held(const Member& member) const {
  if (services_.options.latency_class == LatencyClass::latency || member.command().queue == plan::Queue::free)
    return false;
  if (!has_other_processes()) return member.is_among_equals();
  // A thread that is held for one stream could be the one that feeds another, so it must know of that one's queue.
  return member.command().queue == plan::Queue::paused || !has_company(member);
}

/// A stream whose company has gone is followed for another second, which one that launches fast would feel.
bool StreamMonitor::rests(const Member& member) const {
  if (member.command().role != plan::Role::none)
    return member.command().measure.attention == plan::Measure::Attention::rest;
  return member.launched_lately >= plan::kTurn / plan::kTinyLaunch && member.stream->assignment.load().is_native() &&
         !has_other_processes() && !has_company(member);
}

void StreamMonitor::set_pace(Member& member) {
  const Command& command = member.command();
  const Preparation* preparation = preparation_of(*member.profile);
  Pace pace = member.profile->pace(preparation != nullptr && preparation->is_measuring());
  if (preparation != nullptr && preparation->is_timing()) pace.launches_per_mark = 1;
  measure::Probe& probe = *member.probe;
  const bool is_held_for_processes = is_held(member) && has_other_processes();
  if (const plan::Profile& profile = member.profile->profile(); !has_other_processes()) {
    pace.least_queued = profile.serial == 0
                            ? kLaunchesAheadOfSurvey
                            : std::max(static_cast<std::uint32_t>(kWorkAhead / members_.size() / profile.mean_launch),
                                       Pace::launches_of_step(profile));
  }
  member.stream->is_resting = rests(member);
  probe.is_held = is_held(member);
  probe.most_queued = std::max(member.short_queue.launches(), pace.least_queued);
  probe.launches_per_mark = is_held_for_processes
                                ? std::min(pace.launches_per_mark, member.short_queue.launches_per_mark())
                                : pace.launches_per_mark;
  probe.is_paused = command.queue == plan::Queue::paused && is_held_for_processes;
  probe.shallow_launches = pace.shallow_launches;
  probe.time_between_waits = std::chrono::round<std::chrono::microseconds>(command.measure.between_waits);

  // Its queue is judged by that of the next stream of its group, in a circle.
  const Member* rival = nullptr;
  for (const auto& [id, other] : members_) {
    if (command.scope != plan::Scope::streams || !other.command().is_rival_of(command)) continue;
    if (rival == nullptr || (rival->stream->id < member.stream->id && id > member.stream->id)) rival = &other;
  }
  probe.rival = rival == nullptr ? nullptr : rival->probe;
  probe.launches_per_rivals_launch =
      rival == nullptr
          ? 0
          : static_cast<float>(rival->profile->profile().mean_launch / member.profile->profile().mean_launch);
}

bool StreamMonitor::runs_long_launch(const Member& member) const {
  return context_->workspace && context_->workspace->regrowth(member.probe->index()).is_running();
}

/// A long launch takes the GPU as soon as its rivals have stopped, well before they count as gone.
const StreamMonitor::Member* StreamMonitor::borrower() const {
  const Member* last = nullptr;
  for (const auto& [id, member] : members_) {
    if (member.is_among_equals() && !member.idle_detector.has_stopped() && std::exchange(last, &member) != nullptr)
      return nullptr;
  }
  return last != nullptr && runs_long_launch(*last) ? last : nullptr;
}

void StreamMonitor::apply() {
  launch::Workspace* workspace = context_->workspace.get();
  const Member* borrows = borrower();
  const bool hosts_other_process = leaves_room_for(plan::Scope::processes);
  const std::uint32_t sms = context_->gpu.sms;
  for (auto& [id, member] : members_) {
    const Assignment assignment = assignment_of(member);
    member.stream->assignment = assignment;
    // A thread that this lets go may queue all that it has at once.
    set_pace(member);
    if (!member.stream->has_own_size)
      services_.registry.journal().note_share(*member.stream,
                                              member.idle_detector.is_gone() ? Assignment{} : assignment);
    if (member.command().role == plan::Role::tenant)
      services_.registry.journal().note_outcome(*member.stream, outcome_of(*member.profile));
    // Loop launches that a native stream still has queued take what they can, but must not shut a latency tenant out.
    const device::Share most =
        member.stream->is_outranked() || hosts_other_process ? plan::all_but_a_few_sms(sms) : device::whole_gpu(sms);
    if (workspace != nullptr)
      workspace->set_share(member.probe->index(),
                           assignment.is_native() || &member == borrows ? most : assignment.share);
  }
  tables_written_ = workspace == nullptr || workspace->flush();
}

/// Returns how soon to look again, for the sake of a launch that would grow if its rivals stopped.
Duration StreamMonitor::regrow() {
  bool has_rivals = false;
  for (const auto& [id, member] : members_) {
    if (failed_ || !runs_long_launch(member)) continue;
    if (services_.preparer.request_vetting() && context_->waiting_work->nothing_waits())
      context_->workspace->regrow(member.probe->index());
    has_rivals = has_rivals || member.is_among_equals();
  }
  if (!has_rivals || context_->waiting_work->may_wait()) return Duration::max();
  Duration next = kTurnBesideLongLaunch;
  for (const auto& [id, member] : members_) {
    if (member.is_among_equals()) next = std::min<Duration>(next, member.idle_detector.until_stopped());
  }
  return next;
}

}  // namespace elastic::schedule
