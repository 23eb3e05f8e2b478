#pragma once

#include <string>
#include <vector>

#include "terminal/terminal.h"
#include "views/merged_reports.h"
#include "views/report_file.h"
#include "views/summary.h"

// What `report` and `top` print for people.
namespace elastic::cli::views {

/// Unless `lists_all`, only the streams, kernels and reasons that matter most.
std::string report_table(const report_file::Report& report, const Summary& summary, const Terminal& terminal,
                         bool lists_all);

std::string merged_table(const MergedReports& merged, const Terminal& terminal, bool lists_all);

std::string top_table(const std::vector<report_file::Report>& processes, const Terminal& terminal);

}  // namespace elastic::cli::views
