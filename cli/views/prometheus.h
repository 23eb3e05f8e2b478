#pragma once

#include <string>
#include <vector>

#include "views/report_file.h"

namespace elastic::cli::views {

/// In Prometheus's text format. Each report must have its `process`.
std::string prometheus_text(const std::vector<report_file::Report>& processes);

}  // namespace elastic::cli::views
