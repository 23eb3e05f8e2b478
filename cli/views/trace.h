#pragma once

#include <string>

#include "views/report_file.h"
#include "views/summary.h"

namespace elastic::cli::views {

/// The bytes of a trace for Perfetto. The report must have a timeline.
std::string trace_of(const report_file::Report& report, const Summary& summary);

}  // namespace elastic::cli::views
