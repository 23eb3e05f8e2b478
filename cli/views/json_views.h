#pragma once

#include <string>
#include <vector>

#include "views/merged_reports.h"
#include "views/report_file.h"
#include "views/summary.h"

// What `report --json` and `top --json` print. docs/reference/report.md lists the fields.
namespace elastic::cli::views {

std::string report_json(const report_file::Report& report, const Summary& summary);

std::string merged_json(const MergedReports& merged);

std::string top_json(const std::vector<report_file::Report>& processes);

}  // namespace elastic::cli::views
