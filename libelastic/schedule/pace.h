#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "measure/note.h"

namespace elastic::schedule {

/// How closely a tenant is followed.
struct Pace {
  std::uint32_t launches_per_mark = 32;
  std::uint32_t shallow_launches = 0;
  std::uint32_t least_queued = 1;  ///< In a short queue: a whole step, since one launch may be far the longest.

  /// For a stream whose launches take this long, in the mean.
  static Pace of(measure::GpuTime launch, bool looks_closely) {
    constexpr measure::GpuTime kWorkPerCloseMark{200};
    constexpr measure::GpuTime kWorkPerMark{600};
    // The most work that is queued at a fixed size, and so the most that runs slowly after a partner has left.
    constexpr std::chrono::milliseconds kShallowQueue{20};
    const auto launches_in = [launch](measure::GpuTime work, double most) {
      return static_cast<std::uint32_t>(std::min(work / launch, most));
    };
    return {std::max(1U, launches_in(looks_closely ? kWorkPerCloseMark : kWorkPerMark, 64)),
            launches_in(kShallowQueue, 1024)};
  }
};

}  // namespace elastic::schedule
