#pragma once

#include <vector>

#include "commands/doctor/finding.h"

namespace elastic::cli {

/// Looks at everything that the library needs or can use, without running a kernel.
std::vector<Finding> check_installation();

}  // namespace elastic::cli
