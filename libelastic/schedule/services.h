#pragma once

#include "launch/load/preparer.h"
#include "measure/plan_store.h"
#include "schedule/profiler.h"
#include "support/options.h"

namespace elastic::schedule {

/// What all rivalries share.
struct Services {
  const Options& options;
  registry::Registry& registry;
  launch::Preparer& preparer;
  Profiler& profiler;
  measure::PlanStore& plans;
};

}  // namespace elastic::schedule
