#include "schedule/context_monitor.h"

#include <algorithm>
#include <limits>

#include "driver/api.h"
#include "launch/workspace/workspace.h"
#include "measure/stretch.h"
#include "plan/room.h"
#include "support/log.h"

namespace elastic::schedule {
namespace {

using namespace std::chrono_literals;
using registry::Clock;

constexpr auto kTurnWhileMeasuring = 350us;
constexpr auto kTurnBesideLongLaunch = 450us;
constexpr auto kTurn = 1ms;
constexpr auto kEnrolEvery = 2ms;

constexpr auto kLongestGuess = 100ms;
constexpr auto kMakesRoomAfter = 50ms;

constexpr std::size_t kMostRivalries = 64;

}  // namespace

ContextMonitor::ContextMonitor(std::shared_ptr<registry::Context> context, const Services& services)
    : context_(std::move(context)), services_(services), now_(Clock::now()) {}

ContextMonitor::~ContextMonitor() {
  enter(rivalry_, {});
  enter(room_, {});
  for (auto& [id, member] : members_) {
    const std::lock_guard lock(member.stream->order);
    member.stream->assignment = plan::Assignment{};
    member.stream->probe = nullptr;
  }
}

std::optional<Clock::duration> ContextMonitor::take_turn() {
  const Clock::time_point before = std::exchange(now_, Clock::now());
  if (!services_.registry.is_usable(*context_)) {
    // During a capture no table can be rewritten, and nobody would see a stream's rivals leave.
    for (auto& [id, member] : members_) member.stream->assignment = plan::Assignment{};
    context_->wants_short_queues = false;
    return kTurn;
  }
  const driver::ContextScope scope(context_->handle);
  if (!scope) {
    context_->wants_short_queues = false;
    return kTurn;
  }
  budget_.pass(now_ - before);
  if (!peer_link_ && context_->has_board) peer_link_.emplace(context_, services_, budget_);
  if (!failed_ && now_ - enrolled_at_ >= kEnrolEvery) enrol();
  if (const auto collected = failed_ ? Result<>() : collect(); !collected) {
    // Most likely one of the program's kernels has faulted, which the program is about to learn for itself.
    log::info("streams run native from here on: ", collected.error().message);
    failed_ = true;
  }
  if (peer_link_) meet_other_processes();
  context_->wants_short_queues = wants_short_queues();
  choose_rivalries();
  bool is_measuring = context_->limits_queues(now_) || (peer_link_ && peer_link_->is_measuring());
  for (Rivalry* rivalry : {rivalry_, room_}) {
    if (rivalry == nullptr) continue;
    advance(*rivalry);
    is_measuring = is_measuring || rivalry->is_measuring();
  }
  apply();
  const Clock::duration next = std::min<Clock::duration>(is_measuring ? kTurnWhileMeasuring : kTurn, regrow());
  release_idle_for(registry::kAloneAfter);
  if (failed_ || (members_.size() < 2 && !has_other_processes())) release_idle_for({});
  if (!members_.empty() || !tables_written_) return next;
  context_->wants_short_queues = false;
  context_->watched = failed_;
  return std::nullopt;
}

void ContextMonitor::enrol() {
  enrolled_at_ = now_;
  if (free_probes_.empty() && probes_.size() == launch::Workspace::kTables) release_idle_for(kMakesRoomAfter);
  const auto crowded = 2 * members_.size() > launch::Workspace::kTables;
  auto recent = services_.registry.streams_since(
      *context_, now_ - (crowded ? Clock::duration(kMakesRoomAfter / 2) : registry::kAloneAfter));
  std::erase_if(recent, [](const auto& stream) { return !stream->is_scheduled(); });
  if (recent.size() < 2 && members_.empty() && !has_other_processes()) return;
  for (const std::shared_ptr<registry::Stream>& stream : recent) {
    if (members_.contains(stream->id)) continue;
    measure::Probe* probe = take_probe();
    if (probe == nullptr) return;
    probe->launches_per_mark = Pace{}.launches_per_mark;
    probe->most_queued = ShortQueue().launches();
    probe->is_paused = false;
    probe->time_between_waits = 0us;
    members_[stream->id] = {stream, probe, stream->launches.load(), IdleDetector(stream->last_launch.load())};
    stream->probe = probe;
    services_.registry.journal().see(*stream);
  }
}

measure::Probe* ContextMonitor::take_probe() {
  if (!free_probes_.empty()) {
    measure::Probe* probe = free_probes_.back();
    free_probes_.pop_back();
    return probe;
  }
  if (probes_.size() == launch::Workspace::kTables) return nullptr;
  auto probe = measure::Probe::create(static_cast<std::uint32_t>(probes_.size()));
  failed_ = !probe;
  return probe ? probes_.emplace_back(*std::move(probe)).get() : nullptr;
}

void ContextMonitor::release_idle_for(Clock::duration idle) {
  std::erase_if(members_, [&](const auto& entry) {
    const Member& member = entry.second;
    if (member.idle_detector.idle_for() < idle || role_of(entry.first).rivalry != nullptr) return false;
    // Launches that were queued for a share still need their helpers.
    if (!failed_ && context_->workspace && context_->workspace->regrowth(member.probe->index()).has_launches()) {
      member.stream->assignment = plan::Assignment{};
      return false;
    }
    // Its thread may be held up in a launch, and the planner waits for nobody.
    const std::unique_lock lock(member.stream->order, std::try_to_lock);
    if (!lock) return false;
    member.stream->assignment = plan::Assignment{};
    member.stream->probe = nullptr;
    if (!member.stream->has_own_size) services_.registry.journal().note_share(*member.stream, {});
    member.probe->clear();
    free_probes_.push_back(member.probe);
    return true;
  });
}

Result<> ContextMonitor::collect() {
  for (auto& [id, member] : members_) {
    member.finished.clear();
    if (auto collected = member.probe->collect(timeline_, member.finished); !collected) return collected;
    const std::uint64_t launches = member.stream->launches.load();
    const bool has_launched = std::exchange(member.launches, launches) != launches && member.stream->is_scheduled();
    member.short_queue.look(now_, member.finished.size());
    member.has_work = member.probe->has_pending_marks() || member.probe->is_paused;
    if (member.has_work || has_launched) member.last_seen = now_;
    // The last launches of a burst have no mark, and until they are surveyed nobody knows that they are short.
    if (!member.is_surveyed &&
        now_ - member.last_seen < std::min<measure::GpuTime>(member.probe->unmarked_work(), kLongestGuess))
      member.has_work = true;
    member.idle_detector.look(now_, member.has_work || has_launched);
  }
  return {};
}

Traits ContextMonitor::traits_of(const Member& member) const {
  const registry::Stream& stream = *member.stream;
  if (services_.options.rules.empty()) return {stream.goals.weight};
  return {stream.goals.weight, {services_.registry.journal().name_of(stream.id), stream.ranges | member.ranges_before}};
}

/// A thread that is held for one stream could be the one that feeds another.
bool ContextMonitor::wants_short_queues() const {
  return members_.size() == 1 && has_other_processes() && peer_link_->wants_short_queues();
}

void ContextMonitor::meet_other_processes() {
  std::vector<PeerLink::Member> members;
  for (const auto& [id, member] : members_) {
    if (failed_) break;
    members.push_back(
        {*member.stream, *member.probe, member.finished, member.has_work, member.idle_detector, traits_of(member)});
  }
  peer_link_->take_turn(now_, members, tables_written_);
}

void ContextMonitor::choose_rivalries() {
  if (now_ - ranges_taken_at_ >= registry::kAloneAfter) {
    ranges_taken_at_ = now_;
    for (auto& [id, member] : members_) member.ranges_before = member.stream->ranges.exchange(0);
  }
  lowest_priority_ = std::numeric_limits<int>::min();
  for (const auto& [id, member] : members_)
    lowest_priority_ = std::max(lowest_priority_, member.stream->priority.load());
  // Only measuring can tell whether room serves a guest better than its priority does.
  has_guests_ = services_.options.policy == Policy::automatic &&
                std::ranges::any_of(
                    members_, [this](const auto& entry) { return entry.second.stream->priority < lowest_priority_; });
  Cast equals;
  Cast hosts{.has_guests = true};
  for (const auto& [id, member] : members_) {
    if (failed_ || is_delegated() || member.idle_detector.is_gone()) continue;
    if (!member.stream->is_outranked()) {
      equals.add(id, traits_of(member));
    } else if (has_guests_ && member.stream->priority == lowest_priority_) {
      hosts.add(id, traits_of(member));
    }
  }
  if (equals.streams.size() < 2) equals = {};
  enter(rivalry_, std::move(equals));
  enter(room_, std::move(hosts));
}

/// A cast without streams has no rivalry.
void ContextMonitor::enter(Rivalry*& current, Cast cast) {
  if (current != nullptr && current->cast() == cast) return;
  if (current != nullptr) std::exchange(current, nullptr)->suspend(now_);
  if (cast.streams.empty()) return;
  if (rivalries_.size() == kMostRivalries && !rivalries_.contains(cast)) {
    rivalries_.erase(std::ranges::find_if(
        rivalries_, [this](const auto& entry) { return &entry.second != rivalry_ && &entry.second != room_; }));
  }
  current = &rivalries_.try_emplace(cast, cast, context_, services_, budget_).first->second;
  current->resume(now_);
  tables_written_ = false;
}

ContextMonitor::Role ContextMonitor::role_of(std::uint64_t stream) const {
  for (Rivalry* rivalry : {rivalry_, room_}) {
    if (rivalry == nullptr) continue;
    const std::vector<std::uint64_t>& streams = rivalry->cast().streams;
    if (const auto found = std::ranges::find(streams, stream); found != streams.end()) {
      return {rivalry, static_cast<std::size_t>(found - streams.begin())};
    }
  }
  return {};
}

void ContextMonitor::advance(Rivalry& rivalry) {
  const Cast& cast = rivalry.cast();
  int with_work = cast.has_guests ? 1 : 0;
  std::vector<std::span<const measure::Note>> finished;
  for (std::size_t tenant = 0; tenant < cast.streams.size(); ++tenant) {
    const Member& member = members_.at(cast.streams[tenant]);
    finished.emplace_back(member.finished);
    rivalry.see_queue(tenant, *member.probe);
    if (member.has_work) ++with_work;
  }
  // A launch that disturbs a survey or a timing voids what has been added before it, in every stream.
  measure::for_each_by_end(
      finished, [&](std::size_t tenant, const measure::Note& note) { rivalry.add(tenant, note, tables_written_); });
  for (const auto& [id, member] : members_) {
    if (!cast.has_guests || !is_guest(member)) continue;
    for (const measure::Note& note : member.finished) rivalry.add_guests(note);
  }
  rivalry.advance(now_, with_work >= 2);
}

plan::Assignment ContextMonitor::assignment_between_rivalries(const Member& member) const {
  plan::Assignment assignment = member.stream->assignment.load();
  if (member.stream->is_outranked())
    return has_guests_ && room_ == nullptr && assignment.leaves_room ? assignment : plan::Assignment{};
  // A stream without rivals stays elastic until it is alone: if they come back, its queued launches can still shrink.
  assignment.share = device::whole_gpu(context_->gpu.sms);
  assignment.exact = assignment.urgent = assignment.confined = false;
  return assignment;
}

plan::Assignment ContextMonitor::assignment_of(const Member& member, Role role, const Envoy* envoy) const {
  if (envoy != nullptr) return envoy->verdict()->assignment;
  if (role.rivalry != nullptr) return role.rivalry->plan()[role.tenant];
  if (const plan::Assignment last = member.stream->assignment;
      last.leaves_room && member.idle_detector.is_gone() && has_other_processes()) {
    return last;
  }
  // Only native launches make way for another process's guests.
  return peer_link_ && peer_link_->has_guests() ? plan::Assignment{} : assignment_between_rivalries(member);
}

void ContextMonitor::set_pace(Member& member, Role role, const Envoy* envoy) {
  Pace pace = role.rivalry == nullptr ? Pace{} : role.rivalry->pace(role.tenant);
  if (envoy != nullptr) pace = envoy->pace();
  member.is_surveyed = member.is_surveyed || pace.rival || (envoy != nullptr && envoy->is_described());
  measure::Probe& probe = *member.probe;
  probe.is_paused = pace.pauses && context_->wants_short_queues;
  probe.most_queued = std::max(member.short_queue.launches(), pace.least_queued);
  probe.launches_per_mark = context_->wants_short_queues
                                ? std::min(pace.launches_per_mark, member.short_queue.launches_per_mark())
                                : pace.launches_per_mark;
  probe.shallow_launches = pace.shallow_launches;
  probe.rival = pace.rival ? members_.at(*pace.rival).probe : nullptr;
  probe.launches_per_rivals_launch = pace.launches_per_rivals_launch;
  probe.time_between_waits = is_guest(member) ? room_->time_between_waits() : 0us;
  if (envoy != nullptr && envoy->verdict()->is_guest) probe.time_between_waits = peer_link_->time_between_waits();
}

device::Share ContextMonitor::share_of(const Member& member, const plan::Assignment& assignment, bool borrows) const {
  if (!assignment.is_native() && !borrows) return assignment.share;
  // Loop launches that a native stream still has queued take what they can, but must not shut a guest out.
  const std::uint32_t sms = context_->gpu.sms;
  const bool hosts_other_process = peer_link_ && peer_link_->has_guests();
  return member.stream->is_outranked() || hosts_other_process ? plan::all_but_a_few_sms(sms) : device::whole_gpu(sms);
}

bool ContextMonitor::runs_long_launch(const Member& member) const {
  return context_->workspace && context_->workspace->regrowth(member.probe->index()).is_running();
}

/// A long launch takes the GPU as soon as its rivals have stopped, well before they count as gone.
const ContextMonitor::Member* ContextMonitor::borrower() const {
  if (rivalry_ == nullptr) return nullptr;
  const Member* last = nullptr;
  for (const std::uint64_t id : rivalry_->cast().streams) {
    const Member& member = members_.at(id);
    if (!member.idle_detector.has_stopped() && std::exchange(last, &member) != nullptr) return nullptr;
  }
  return last != nullptr && runs_long_launch(*last) ? last : nullptr;
}

void ContextMonitor::apply() {
  launch::Workspace* workspace = context_->workspace.get();
  const Member* borrows = borrower();
  for (auto& [id, member] : members_) {
    const Role role = role_of(id);
    const Envoy* envoy = peer_link_ ? peer_link_->envoy_of(id) : nullptr;
    const plan::Assignment assignment = assignment_of(member, role, envoy);
    set_pace(member, role, envoy);
    member.stream->assignment = assignment;
    if (!member.stream->has_own_size)
      services_.registry.journal().note_share(*member.stream,
                                              member.idle_detector.is_gone() ? plan::Assignment{} : assignment);
    if (workspace != nullptr)
      workspace->set_share(member.probe->index(), share_of(member, assignment, &member == borrows));
  }
  tables_written_ = workspace == nullptr || workspace->flush();
}

/// Returns how soon to look again, for the sake of a launch that would grow if its rivals stopped.
Clock::duration ContextMonitor::regrow() {
  bool has_rivals = false;
  for (const auto& [id, member] : members_) {
    if (failed_ || !runs_long_launch(member)) continue;
    if (services_.preparer.request_vetting() && context_->waiting_work->nothing_waits())
      context_->workspace->regrow(member.probe->index());
    has_rivals = has_rivals || (rivalry_ != nullptr && role_of(id).rivalry == rivalry_);
  }
  if (!has_rivals || context_->waiting_work->may_wait()) return Clock::duration::max();
  Clock::duration next = kTurnBesideLongLaunch;
  for (const std::uint64_t id : rivalry_->cast().streams)
    next = std::min(next, members_.at(id).idle_detector.until_stopped());
  return next;
}

}  // namespace elastic::schedule
