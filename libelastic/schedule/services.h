#pragma once

#include "launch/load/preparer.h"
#include "measure/plan_store.h"
#include "schedule/profiler.h"
#include "schedule/recording_file.h"
#include "support/options.h"

namespace elastic::schedule {

/// What all contexts share.
struct Services {
  const Options& options;
  registry::Registry& registry;
  const launch::Gate& gate;
  launch::Preparer& preparer;
  Profiler& profiler;
  measure::PlanStore& plans;
  RecordingFile& recording;
};

}  // namespace elastic::schedule
