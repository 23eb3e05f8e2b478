#include "schedule/watch.h"

#include <algorithm>

#include "driver/api.h"
#include "launch/workspace.h"
#include "support/log.h"

namespace elastic::schedule {
namespace {

using namespace std::chrono_literals;
using registry::Clock;

constexpr auto kTurnWhileMeasuring = 250us;
constexpr auto kTurn = 1ms;
constexpr auto kEnrolEvery = 2ms;

// A stream with nothing queued for this long has left its rivals.
constexpr auto kIdleAfter = 4ms;
constexpr auto kMakesRoomAfter = 50ms;

constexpr std::size_t kMostRivalries = 64;

}  // namespace

Watch::Watch(std::shared_ptr<registry::Context> context, registry::Registry& registry, Policy policy,
             launch::Preparer& preparer, Profiler& profiler)
    : context_(std::move(context)),
      registry_(registry),
      services_{policy, *context_, preparer, profiler},
      now_(Clock::now()) {}

Watch::~Watch() {
  leave_rivalry();
  for (auto& [id, member] : members_) {
    const std::lock_guard lock(member.stream->order);
    member.stream->allotment = plan::Allotment{};
    member.stream->probe = nullptr;
  }
}

std::optional<Clock::duration> Watch::take_turn() {
  const Clock::time_point before = std::exchange(now_, Clock::now());
  if (!registry_.is_usable(*context_)) {
    // During a capture no table can be rewritten, and nobody would see a stream's rivals leave.
    for (auto& [id, member] : members_) member.stream->allotment = plan::Allotment{};
    return kTurn;
  }
  const driver::ContextScope scope(context_->handle);
  if (!scope) return kTurn;
  services_.budget.pass(now_ - before);
  if (!failed_ && now_ - enrolled_at_ >= kEnrolEvery) enrol();
  if (const auto collected = failed_ ? Result<>() : collect(); !collected) {
    // Most likely one of the program's kernels has faulted, which the program is about to learn for itself.
    log::info("streams run native from here on: ", collected.error().message);
    failed_ = true;
  }
  choose_rivalry();
  advance_rivalry();
  apply();
  release_idle_for(registry::kAloneAfter);
  if (failed_ || members_.size() < 2) release_idle_for({});
  if (!members_.empty() || !tables_written_)
    return rivalry_ != nullptr && rivalry_->is_measuring() ? kTurnWhileMeasuring : kTurn;
  context_->watched = failed_;
  return std::nullopt;
}

void Watch::enrol() {
  enrolled_at_ = now_;
  if (free_probes_.empty() && probes_.size() == launch::Workspace::kTables) release_idle_for(kMakesRoomAfter);
  const auto crowded = 2 * members_.size() > launch::Workspace::kTables;
  const auto recent = registry_.streams_since(
      *context_, now_ - (crowded ? Clock::duration(kMakesRoomAfter / 2) : registry::kAloneAfter));
  if (recent.size() < 2 && members_.empty()) return;
  for (const std::shared_ptr<registry::Stream>& stream : recent) {
    if (members_.contains(stream->id)) continue;
    measure::Probe* probe = take_probe();
    if (probe == nullptr) return;
    probe->launches_per_mark = Pace{}.launches_per_mark;
    members_[stream->id] = {stream, probe, stream->launches.load(), stream->last_launch.load()};
    stream->probe = probe;
  }
}

measure::Probe* Watch::take_probe() {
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

void Watch::release_idle_for(Clock::duration idle) {
  std::erase_if(members_, [&](const auto& entry) {
    const Member& member = entry.second;
    if (now_ - member.last_busy < idle || std::ranges::binary_search(busy_, entry.first)) return false;
    // Its thread may be held up in a launch, and the planner waits for nobody.
    const std::unique_lock lock(member.stream->order, std::try_to_lock);
    if (!lock) return false;
    member.stream->allotment = plan::Allotment{};
    member.stream->probe = nullptr;
    member.probe->clear();
    free_probes_.push_back(member.probe);
    return true;
  });
}

Result<> Watch::collect() {
  for (auto& [id, member] : members_) {
    member.finished.clear();
    const std::uint32_t launches = member.stream->launches.load();
    if (std::exchange(member.launches, launches) != launches || member.probe->has_pending_marks())
      member.last_busy = now_;
    if (auto collected = member.probe->collect(timeline_, member.finished); !collected) return collected;
  }
  return {};
}

void Watch::choose_rivalry() {
  StreamIds busy;
  for (const auto& [id, member] : members_) {
    if (!failed_ && now_ - member.last_busy < kIdleAfter && !member.stream->is_outranked()) busy.push_back(id);
  }
  if (busy.size() < 2) busy.clear();
  if (busy == busy_) return;
  leave_rivalry();
  busy_ = std::move(busy);
  if (busy_.empty()) return;
  if (rivalries_.size() == kMostRivalries && !rivalries_.contains(busy_)) rivalries_.erase(rivalries_.begin());
  rivalry_ = &rivalries_.try_emplace(busy_, busy_.size(), services_).first->second;
  rivalry_->resume(now_);
  tables_written_ = false;
}

void Watch::leave_rivalry() {
  if (rivalry_ != nullptr) std::exchange(rivalry_, nullptr)->suspend(now_);
}

void Watch::advance_rivalry() {
  if (rivalry_ == nullptr) return;
  int with_work = 0;
  for (std::size_t tenant = 0; tenant < busy_.size(); ++tenant) {
    const Member& member = members_.at(busy_[tenant]);
    for (const measure::Note& note : member.finished) rivalry_->add(tenant, note, tables_written_);
    if (member.probe->has_pending_marks()) ++with_work;
  }
  rivalry_->advance(now_, with_work >= 2);
}

void Watch::apply() {
  const device::Share whole = device::whole_gpu(context_->gpu.sms);
  launch::Workspace* workspace = context_->workspace.get();
  for (auto& [id, member] : members_) {
    // A stream without rivals stays elastic until it is alone: if they come back, its queued launches can still shrink.
    plan::Allotment allotment = member.stream->allotment.load();
    allotment.share = whole;
    allotment.exact = allotment.urgent = false;
    Pace pace;
    if (const auto found = std::ranges::find(busy_, id); found != busy_.end()) {
      const auto tenant = static_cast<std::size_t>(found - busy_.begin());
      allotment = rivalry_->plan()[tenant];
      pace = rivalry_->pace(tenant);
    }
    member.probe->launches_per_mark = pace.launches_per_mark;
    member.probe->shallow_launches = pace.shallow_launches;
    member.stream->allotment = allotment;
    if (workspace != nullptr) workspace->set_share(member.probe->index(), allotment.elastic ? allotment.share : whole);
  }
  tables_written_ = workspace == nullptr || workspace->flush();
}

}  // namespace elastic::schedule
