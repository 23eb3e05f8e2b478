#pragma once

#include <string>
#include <vector>

#include "views/report_file.h"
#include "views/summary.h"

namespace elastic::cli::views {

/// The reports of several processes, such as a job's ranks.
struct MergedReports {
  /// What remains of a process's summary.
  struct Part {
    std::string path;
    Answer was_active;
    Answer helped;
    std::vector<std::string> caveats;
    report_file::ByMode<std::uint64_t> launches;
    report_file::ByMode<double> gpu_seconds;
  };

  std::vector<report_file::Report> processes;  ///< By job and rank, without kernels or timelines.
  std::vector<Part> parts;                     ///< In the same order.
  report_file::Report whole;                   ///< Only kernels. Those of one name count together.
  Summary summary;                             ///< Of those. Its answers mean nothing.
};

/// Fails if a file cannot be read, or if two are of one process.
Result<MergedReports> merge_reports(const std::vector<std::string>& paths);

}  // namespace elastic::cli::views
