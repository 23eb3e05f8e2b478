#pragma once

#include <string>
#include <vector>

#include "commands/run/report_watch.h"

namespace elastic::cli {

/// Launches by mode, over all kernels and processes.
report_file::ByMode<std::uint64_t> launches_in(const Reports& reports);

/// A few lines: was the library active, what did it do, and why did the rest stay native?
std::vector<std::string> summary_of(const Reports& reports, const std::string& command);

}  // namespace elastic::cli
