#include "views/status_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <map>

#include "support/file_descriptor.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli::views {
namespace {

using report_file::Report;

std::map<std::uint64_t, std::string> files_by_pid(const std::string& folder) {
  constexpr std::string_view kEnding = ".json";
  std::map<std::uint64_t, std::string> files;
  for (const std::string& name : names_in(folder)) {
    if (!name.ends_with(kEnding)) continue;
    const auto pid = whole_number(std::string_view(name).substr(0, name.size() - kEnding.size()));
    if (pid) files.emplace(*pid, concat(folder, '/', name));
  }
  return files;
}

// The folder may be one that also holds the user's reports, which have such names too and must not be removed.
bool is_status_of(std::uint64_t pid, const Report& report) {
  return report.process && report.process->pid == pid && !report.process->ended && report.kernels.empty() &&
         !report.timeline;
}

bool is_regular_file(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

Result<Statuses> read_status_folder(const std::string& folder) {
  if (::access((folder + "/.").c_str(), R_OK) != 0 && errno != ENOENT) return system_error("read", folder);
  Statuses statuses;
  for (const auto& [pid, path] : files_by_pid(folder)) {
    if (!is_regular_file(path)) continue;
    Result<Report> report = report_file::read(path);
    const std::optional<std::uint64_t> start_ticks = start_ticks_of(pid);
    if (!report) {
      // A process that is exiting may just have removed it.
      if (start_ticks && is_regular_file(path)) statuses.problems.push_back(report.error().message);
    } else if (!is_status_of(pid, *report)) {
      continue;
    } else if (start_ticks && report->process->start_ticks.value_or(*start_ticks) == *start_ticks) {
      statuses.processes.push_back(*std::move(report));
    } else {
      ::unlink(path.c_str());
    }
  }
  return statuses;
}

}  // namespace elastic::cli::views
