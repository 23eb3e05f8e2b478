#pragma once

#include <span>

#include "plan/group.h"
#include "plan/progress.h"

namespace elastic::plan {

struct Trial {
  Plan plan;
  bool thorough = false;  ///< Measured for longer, to decide between the finalists.
  Progress progress;
  Duration wait = Duration::max();  ///< If there are latency tenants.
  Duration length{};
  /// Of each tenant: the part of the time in which it had work, and how many launches it had queued in the mean.
  std::vector<double> busy;
  std::vector<double> queued;
  Progress untied;  ///< In a tied group, `progress` as it was measured.
};

struct NextTrial {
  Plan trial;  ///< What to measure next; empty once the search is over.
  bool thorough = false;
  Plan best;  ///< So far. It is the fallback unless a division is clearly better and loses no throughput.
  bool is_provisional = false;  ///< A full search may do better.
};

/// The outcome of a search.
struct SearchResult {
  Trial winner;
  Baseline baseline;  ///< What it had to beat.
  bool is_provisional = false;
};

/// The plan must have been tried, as the best of a finished search has.
const Trial& latest_of(std::span<const Trial> trials, const Plan& plan);

/// What runs when nothing better is known: native, unless a cap forbids that.
Plan fallback_plan(const Group& group);

/// The `auto` policy. The same trials always give the same step, so the search needs no other state.
NextTrial search(const Group& group, std::span<const Trial> trials);

}  // namespace elastic::plan
