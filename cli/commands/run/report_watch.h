#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "process/supervisor.h"
#include "process/temporary_folder.h"
#include "support/options.h"
#include "views/report_file.h"

namespace elastic::cli {

struct Reports {
  std::vector<report_file::Report> all;
  std::vector<std::string> problems;    ///< A line for each that could not be read.
  std::vector<std::string> kept_paths;  ///< Of those that the user asked for.
};

/// Finds the reports that a program and its children write from now on: the user's, or else temporary ones. Those of
/// other runs, such as an MPI job's other ranks, are left out.
class ReportWatch {
 public:
  explicit ReportWatch(const Options& settings);

  /// What the program needs to write them.
  const Variables& variables() const { return variables_; }

  Reports collect() const;

 private:
  /// Inode, seconds and nanoseconds. Clocks of file systems are too coarse and too far off to compare with ours.
  using Stamp = std::tuple<std::uint64_t, std::int64_t, std::int64_t>;

  std::map<std::string, Stamp> matching_files() const;
  /// Empty if nothing is known to have been in the way.
  std::string why_there_is_none(bool has_met_other_runs) const;

  std::optional<TemporaryFolder> folder_;
  Variables variables_;
  std::string name_;  ///< As ELASTIC_REPORT spells it; empty if there can be no reports.
  std::string run_;
  std::string problem_;
  std::map<std::string, Stamp> earlier_;
};

}  // namespace elastic::cli
