// Which streams are followed, and what they have done.

#include "schedule/stream_monitor.h"

#include <algorithm>

#include "launch/workspace/workspace.h"
#include "measure/stretch.h"
#include "support/log.h"

namespace elastic::schedule {
namespace {

using namespace std::chrono_literals;
using registry::Clock;

constexpr auto kEnrolEvery = 2ms;
constexpr auto kLongestGuess = 100ms;
constexpr auto kMakesRoomAfter = 50ms;
constexpr std::size_t kMostProfiles = std::size_t{4} * launch::Workspace::kTables;

/// Room for a server must beat pauses, so its waits count once those have had their trial, and by whole requests.
void judge_by_requests(const registry::LatencyState& server, std::vector<plan::Step>& steps) {
  const bool is_early = Clock::now() < server.tries_pauses_until.load();
  const plan::Duration per_kernel(server.microseconds_per_kernel.load());
  for (plan::Step& step : steps) {
    if (is_early) step.wait = {};
    if (step.wait > plan::Duration() && per_kernel > plan::Duration()) step.wait = per_kernel;
  }
}

/// Kernels that cannot be resized are held to a cap by their time instead, and are then planned as if they had none.
void hold_cap_in_time(plan::Profile& profile, registry::StreamGoals& goals) {
  if (profile.is_complete) {
    const bool is_resizable = profile.has_long_kernels && !profile.is_partly_elastic;
    // Until it is prepared again, it is unknown whether its kernels can be rewritten.
    if (!is_resizable || profile.prepared != 0 || goals.cap_in_time < 1)
      goals.cap_in_time = is_resizable && profile.can_be_elastic() ? 1 : profile.goals.cap;
  }
  if (goals.cap_in_time < 1) profile.goals.cap = 1;
}

}  // namespace

StreamMonitor::~StreamMonitor() {
  partitions_.renew({}, now_, {}, false);
  for (auto& [id, member] : members_) {
    const std::lock_guard lock(member.stream->order);
    member.stream->assignment = plan::Assignment{};
    member.stream->probe = nullptr;
    member.stream->is_commanded = false;
  }
}

void StreamMonitor::clear_assignments() {
  for (auto& [id, member] : members_) member.stream->assignment = plan::Assignment{};
}

void StreamMonitor::collect(Clock::time_point now) {
  now_ = now;
  if (!failed_ && now_ - enrolled_at_ >= kEnrolEvery) enrol();
  for (auto& [id, member] : members_) {
    member.finished.clear();
    if (const auto collected = failed_ ? Result<>() : member.probe->collect(timeline_, member.finished); !collected) {
      // Most likely one of the program's kernels has faulted, which the program is about to learn for itself.
      log::info("streams run native from here on: ", collected.error().message);
      failed_ = true;
    }
    if (!failed_) look_at(member);
  }
}

void StreamMonitor::enrol() {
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
    probe->is_paused = probe->is_held = stream->is_resting = false;
    probe->time_between_waits = 0us;
    Member member{stream, profile_for(stream->id), probe, stream->launches - stream->unfollowed_launches,
                  IdleDetector(stream->last_launch.load())};
    members_[stream->id] = std::move(member);
    stream->feeder.forget();
    stream->probe = probe;
    services_.registry.journal().see(*stream);
  }
}

measure::Probe* StreamMonitor::take_probe() {
  if (!free_probes_.empty()) {
    measure::Probe* probe = free_probes_.back();
    free_probes_.pop_back();
    return probe;
  }
  if (probes_.size() == launch::Workspace::kTables) return nullptr;
  const auto index = static_cast<std::uint32_t>(probes_.size());
  return probes_.emplace_back(std::make_unique<measure::Probe>(context_->handle, index)).get();
}

std::shared_ptr<StreamProfile> StreamMonitor::profile_for(std::uint64_t stream) {
  if (profiles_.size() == kMostProfiles && !profiles_.contains(stream))
    profiles_.erase(
        std::ranges::find_if(profiles_, [this](const auto& entry) { return !members_.contains(entry.first); }));
  std::shared_ptr<StreamProfile>& profile = profiles_[stream];
  if (!profile) profile = std::make_shared<StreamProfile>(stream, context_->gpu, services_);
  return profile;
}

void StreamMonitor::release_idle_for(Clock::duration idle) {
  std::erase_if(members_, [&](const auto& entry) {
    const Member& member = entry.second;
    if (member.idle_detector.idle_for() < idle || member.command().role == plan::Role::tenant) return false;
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
    member.stream->is_commanded = false;
    member.stream->unfollowed_launches = 0;
    if (!member.stream->has_own_size) services_.registry.journal().note_share(*member.stream, {});
    member.profile->follow({}, false);
    drop_preparation_of(*member.profile);
    member.probe->clear();
    free_probes_.push_back(member.probe);
    return true;
  });
}

void StreamMonitor::look_at(Member& member) {
  const measure::Probe& probe = *member.probe;
  if (!member.finished.empty() && member.finished.back().marked) peer_link_.see(member.finished.back().end);
  const std::uint64_t launches = member.stream->launches.load();
  member.launched_lately = launches - std::exchange(member.launches, launches);
  const bool has_launched = member.launched_lately != 0 && member.stream->is_scheduled();
  member.short_queue.look(now_, member.finished.size());
  member.has_work = probe.has_pending_marks() || probe.is_paused;
  if (member.has_work || has_launched) member.last_seen = now_;
  // The last launches of a burst have no mark, and until they are surveyed nobody knows that they are short.
  if (member.command().stage < plan::Stage::preparing && !member.profile->profile().is_complete &&
      now_ - member.last_seen < std::min<measure::GpuTime>(probe.unmarked_work(), kLongestGuess))
    member.has_work = true;
  member.idle_detector.look(now_, member.has_work || has_launched);
  if (!context_->has_board || (!member.has_confined_work && !member.command().assignment.is_confined())) return;
  std::uint32_t place = 0;
  while (probe.queued(place) != nullptr && !probe.queued(place)->assignment.is_confined()) ++place;
  member.has_confined_work = probe.queued(place) != nullptr;
}

bool StreamMonitor::has_confined_work() const {
  return std::ranges::any_of(members_,
                             [](const auto& entry) { return entry.second.has_work && entry.second.has_confined_work; });
}

void StreamMonitor::hand_out_notes() {
  std::vector<StreamProfile*> profiles;
  std::vector<StreamProfile*> surveyed;
  std::vector<std::span<const measure::Note>> finished;
  for (const auto& [id, member] : members_) {
    profiles.push_back(member.profile.get());
    if (member.profile->is_surveyed()) surveyed.push_back(member.profile.get());
    finished.emplace_back(member.finished);
  }
  const auto add_rivals = [&](const plan::Command& rival, const measure::Note& note) {
    for (StreamProfile* profile : surveyed) {
      if (rival.is_rival_of(profile->command())) profile->add_rivals(note);
    }
  };
  // A launch that disturbs a survey or a timing voids what has been added before it, in every stream.
  measure::for_each_by_end(finished, [&](std::size_t index, const measure::Note& note) {
    StreamProfile& profile = *profiles[index];
    profile.add(note, tables_written_);
    add_rivals(profile.command(), note);
    if (Preparation* preparation = preparation_of(profile)) preparation->add(profile, note);
  });
  for (const plan::Tenant& other : peer_link_.others()) {
    const auto command = std::ranges::find(commands_, other.id, &plan::Command::tenant);
    if (command == commands_.end()) continue;
    for (const plan::Step& step : other.finished) add_rivals(*command, {.marked = true, .end = step.end});
  }
}

std::vector<plan::Tenant> StreamMonitor::report() {
  if (failed_) return {};
  hand_out_notes();
  preparations_.remove_if([this](Preparation& each) { return each.advance(now_); });
  const bool takes_ranges = now_ - ranges_taken_at_ >= registry::kAloneAfter;
  if (takes_ranges) ranges_taken_at_ = now_;
  const Options& options = services_.options;
  const plan::Duration longest_pause = peer_link_.longest_pause();
  std::vector<plan::Tenant> tenants;
  for (auto& [id, member] : members_) {
    registry::Stream& stream = *member.stream;
    if (takes_ranges) member.ranges_before = stream.ranges.exchange(0);
    // Without marks, a stream looks idle while its thread waits for it.
    const plan::Duration pause = stream.is_resting ? plan::kSilentProcess : longest_pause;
    plan::Tenant& tenant = tenants.emplace_back(
        plan::Tenant{{.id = {0, id},
                      .process_weight = options.weight,
                      .is_urgent = options.latency_class == LatencyClass::latency,
                      .is_frozen = services_.plans.is_frozen(),
                      .may_wait = context_->waiting_work->may_wait(),
                      .is_outranked = stream.is_outranked(),
                      .priority = stream.priority,
                      .is_gone = member.idle_detector.is_gone() && member.idle_detector.idle_for() >= pause,
                      .has_work = member.has_work,
                      .has_deep_queue = member.probe->is_deep(),
                      .has_new_kernel = stream.has_new_kernel.load() && stream.has_new_kernel.exchange(false),
                      .setup = partitions_.setup(),
                      .queued = member.probe->depth(),
                      .feeder = stream.feeder.only_thread()}});
    const Labels labels = options.rules.empty()
                              ? Labels()
                              : Labels{services_.registry.journal().name_of(id), stream.ranges | member.ranges_before};
    member.profile->report(tenant, *member.probe, stream.goals.weight, labels);
    hold_cap_in_time(tenant.profile, stream.goals);
    judge_by_requests(stream.latency, tenant.finished);
  }
  return tenants;
}

}  // namespace elastic::schedule
