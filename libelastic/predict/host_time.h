#pragma once

#include "predict/device.h"
#include "predict/features.h"
#include "predict/region_features.h"

namespace elastic::predict {

/// The time of a launch as a parallel loop over its blocks, in which a core runs one thread after another.
struct HostSeconds {
  double issue = 0;           ///< Of the instructions, if none waited.
  double chains = 0;          ///< Of dependent instructions and gathers, less what neighbouring threads overlap.
  double mispredictions = 0;  ///< Of branches on data.
  double streams = 0;         ///< Of moving the footprint.
  double misses = 0;          ///< Of accesses that nothing prefetches.
  double sharing = 0;         ///< Of taking lines from other cores, for atomics and scattered stores.
  double launch = 0;

  double total() const;
};

HostSeconds seconds_on_host(const Processor& host, const Features& features);
HostSeconds seconds_on_host(const Processor& host, const RegionFeatures& region);

/// Compilers vectorise the loop over threads only if it is straight, but for the test of the index, and dense.
bool is_vectorised(const Features& features);

/// How far a typical gather or scatter reaches.
double scattered_span_bytes(const Features& features);

}  // namespace elastic::predict
