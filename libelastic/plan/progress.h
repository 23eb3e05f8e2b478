#pragma once

#include <string>
#include <vector>

#include "plan/group.h"

namespace elastic::plan {

/// Each tenant's speed over its speed alone.
using Progress = std::vector<double>;

/// What a plan had to beat: native, or with caps the fallback.
struct Baseline {
  double throughput = 0;            ///< 0 if it is unknown.
  Duration wait = Duration::max();  ///< The mean, of latency tenants: from the head of their stream to their end.
};

/// The sum of the tenants' progress.
double throughput_of(const Progress& progress);

/// The tenants' mean progress, by weight.
double worth_of(const Group& group, const Progress& progress);

/// What the search maximises: the mean logarithm of progress, by weight.
double merit_of(const Group& group, const Progress& progress);

/// The tenants' mean slowdown, by weight.
double slowdown_of(const Group& group, const Progress& progress);

/// Of a tied pair that has this throughput.
Progress by_demand(const Group& group, double throughput);

/// What a tied pair is left with once the queue of the one that is ahead has run dry.
Progress in_step(const Group& group, const Progress& progress);

/// By how much the tenants' geometric mean would grow if they had the same throughput in even parts.
double unfairness_of(const Group& group, const Progress& progress);

/// For the log.
std::string describe(const Progress& progress);

}  // namespace elastic::plan
