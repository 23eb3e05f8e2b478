#pragma once

#include <vector>

#include "commands/doctor/finding.h"

namespace elastic::cli {

/// Runs `elastic doctor workload` natively, rewritten and planned, whatever the user's settings. It finds whether the
/// results stay the same, and then what two streams gain.
std::vector<Finding> run_self_test();

}  // namespace elastic::cli
