#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace elastic::plan {

/// Each tenant's speed over its speed alone.
using Progress = std::vector<double>;

/// The mean time that a guest's launch takes from reaching the head of its stream to its end.
using Wait = std::chrono::duration<double, std::micro>;

/// What a plan had to beat: native, or with caps the fallback.
struct Baseline {
  double throughput = 0;  ///< 0 if it is unknown.
  Wait wait = Wait::max();
};

/// The sum of the tenants' progress.
double throughput_of(const Progress& progress);

/// The tenants' mean progress, by weight.
double worth_of(const Contest& contest, const Progress& progress);

/// What the search maximises: the mean logarithm of progress, by weight.
double merit_of(const Contest& contest, const Progress& progress);

/// The tenants' mean slowdown, by weight.
double slowdown_of(const Contest& contest, const Progress& progress);

/// For the log.
std::string describe(const Progress& progress);

}  // namespace elastic::plan
