#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "measure/note.h"
#include "plan/profile.h"

namespace elastic::schedule {

/// How closely a tenant is followed.
struct Pace {
  std::uint32_t launches_per_mark = 32;
  std::uint32_t shallow_launches = 0;
  std::uint32_t least_queued = 1;  ///< In a short queue: a whole step, since one launch may be far the longest.

  /// With some to spare, since the planner learns late that launches have ended.
  static std::uint32_t launches_of_step(const plan::Profile& profile) {
    constexpr measure::GpuTime kLongestStep = std::chrono::milliseconds(500);
    return static_cast<std::uint32_t>(std::min(1.25 * profile.launches_per_step, kLongestStep / profile.mean_launch));
  }

  static Pace of(const plan::Profile& profile, measure::GpuTime work_in_company, bool looks_closely) {
    constexpr measure::GpuTime kWorkPerCloseMark{200};
    constexpr measure::GpuTime kWorkPerMark{600};
    // The most work that is queued at a fixed size, and so the most that runs slowly after a partner has left. At half
    // speed, that part of their time together costs what the planner may.
    constexpr measure::GpuTime kShallowQueue = std::chrono::milliseconds(20);
    // A kernel that may wait is held up by all confined work, and a trial by all that was queued before it.
    constexpr measure::GpuTime kLongestShallowQueue = std::chrono::milliseconds(100);
    const measure::GpuTime shallow =
        std::clamp(2 * plan::kToleratedLoss * work_in_company, kShallowQueue, kLongestShallowQueue);
    const auto launches_in = [&](measure::GpuTime work, double most) {
      return static_cast<std::uint32_t>(std::min(work / profile.mean_launch, most));
    };
    return {std::max(1U, launches_in(looks_closely ? kWorkPerCloseMark : kWorkPerMark, 64)),
            std::max(launches_in(shallow, 2048), launches_of_step(profile))};
  }
};

}  // namespace elastic::schedule
