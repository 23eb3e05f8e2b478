#pragma once

#include <string>
#include <vector>

#include "support/result.h"
#include "tracer/record.h"

namespace elastic::cli {

struct WeightedSample : tracer::Sample {
  double calls = 0;  ///< That it stands for.
};

/// A parallel region, over all processes that ran it.
struct TracedRegion {
  std::string object;
  std::uint64_t body = 0;
  std::uint64_t caller = 0;
  std::string source;
  double calls = 0;
  double threads = 0;
  double seconds = 0;
  std::vector<WeightedSample> samples;
  std::string failure;  ///< Why there are none.
};

struct TracedRun {
  double serial_seconds = 0;
  std::vector<TracedRegion> regions;  ///< The longest first.
};

/// Runs the program once, with its output on stderr. Fails if it does, or if it begins no parallel region.
Result<TracedRun> trace(const std::vector<std::string>& command);

}  // namespace elastic::cli
