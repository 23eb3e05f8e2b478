#pragma once

#include <string>
#include <vector>

#include "support/result.h"
#include "views/report_file.h"

namespace elastic::cli::views {

struct Statuses {
  std::vector<report_file::Report> processes;  ///< By id. Each has its `process`.
  std::vector<std::string> problems;           ///< A line for each running process whose file is damaged.
};

/// Reads the status of each running process, and removes those that dead processes left. A missing folder has none.
Result<Statuses> read_status_folder(const std::string& folder);

}  // namespace elastic::cli::views
