#pragma once

#include <array>
#include <span>
#include <vector>

#include "journal.h"
#include "rig.h"

namespace dataset {

struct Tenant {
  Job job;
  double alone_seconds = 0;
};

using Pair = std::array<Tenant, 2>;

/// Every two families, each at the measured size whose kernel is nearest to a millisecond. The order is always the
/// same, and any beginning of it has all families about equally often.
std::vector<Pair> pairs_among(std::span<const Job> jobs, const Journal& journal);

/// The row of two jobs side by side: the progress of each under each plan.
Json measure_pair(Rig& rig, const Pair& pair);

}  // namespace dataset
