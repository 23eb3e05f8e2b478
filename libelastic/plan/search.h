#pragma once

#include <span>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace elastic::plan {

/// Each tenant's speed over its speed alone.
using Progress = std::vector<double>;

/// The sum of the tenants' progress.
double throughput_of(const Progress& progress);

/// What the search maximises: the mean logarithm of progress.
double merit_of(const Progress& progress);

/// For the log.
std::string describe(const Progress& progress);

struct Trial {
  Plan plan;
  bool thorough = false;  ///< Measured for longer, to decide between the finalists.
  Progress progress;
};

struct Step {
  Plan trial;  ///< What to measure next; empty once the search is over.
  bool thorough = false;
  Plan best;  ///< So far. It is native unless a division is clearly better and loses no throughput.
};

/// The `auto` policy. The same trials always give the same step, so the search needs no other state.
Step search(const Contest& contest, std::span<const Trial> trials);

}  // namespace elastic::plan
