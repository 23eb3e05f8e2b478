#include "limits/launch_times.h"

#include <algorithm>

#include "support/log.h"

namespace elastic::limits {
namespace {

constexpr std::size_t kMostKinds = 1 << 14;
/// That the data may add to a kernel that is not known to wait.
constexpr Seconds kUsualRise = 2.5 * Allowance::kTurn;
constexpr Seconds kMostLeftOutInSilence{5};
/// An event costs 2 us of the GPU's time, which is under a hundredth of a longer launch.
constexpr Seconds kBrief{250e-6};
constexpr std::uint32_t kTimesOfNewKind = 8;
/// Of the GPU's work, for which a kind that was long is not brief. It outlasts a step.
constexpr Seconds kMemoryOfLong{10};
constexpr std::uint32_t kBriefLaunchesPerTime = 16;

}  // namespace

bool LaunchTimes::needs_own_time(const Work& work) {
  const auto found = by_kind_.find(work.kind);
  return work.has_collective || found == by_kind_.end() || found->second.count < kTimesOfNewKind ||
         worked_ < std::max(found->second.long_until, all_long_until_) || chance_() % kBriefLaunchesPerTime == 0;
}

Seconds LaunchTimes::expected(const Work& work, Seconds unknown) const {
  const auto found = by_kind_.find(work.kind);
  return found == by_kind_.end() ? unknown : std::ranges::max(found->second.last);
}

Seconds LaunchTimes::shortest(const Work& work) const {
  const auto found = by_kind_.find(work.kind);
  return found == by_kind_.end() ? Seconds() : found->second.shortest;
}

Seconds LaunchTimes::charge(const Work& work, Seconds lasted, Seconds added) {
  if (by_kind_.size() == kMostKinds) by_kind_.clear();
  // The ranks of a job seldom reach their first collective together.
  const Seconds first = work.has_collective ? std::min(lasted, Allowance::kTurn) : lasted;
  Times& times = by_kind_.try_emplace(work.kind, Times{{first, first}, lasted}).first->second;
  const Seconds charged =
      std::min(added, std::ranges::min(times.last) + (work.has_collective ? Seconds() : kUsualRise));
  times.last = {times.last[1], lasted};
  times.shortest = std::min(times.shortest, lasted);
  ++times.count;
  worked_ += added;
  if (lasted >= kBrief) times.long_until = worked_ + kMemoryOfLong;
  // Any kind may be the one that has become long.
  if (work.kind == Work::kGroup && lasted > kUsualRise) all_long_until_ = times.long_until;
  if (!work.has_collective && (left_out_ += added - charged) > kMostLeftOutInSilence) {
    log::insist_once("rises",
                     "some launches take far longer than the same did before, and may be waiting for another process; "
                     "the compute limit leaves that time out");
  }
  return charged;
}

}  // namespace elastic::limits
