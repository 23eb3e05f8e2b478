#include "report_watch.h"

#include <glob.h>
#include <sys/stat.h>

#include <span>

#include "setting_options.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli {
namespace {

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string glob_pattern_of(std::string_view name) {
  std::string pattern;
  while (!name.empty()) {
    const bool is_number = name.starts_with("%p") || name.starts_with("%r");
    pattern += is_number ? "[0-9]*" : concat(name.find_first_of("*?[\\") == 0 ? "\\" : "", name.front());
    name.remove_prefix(is_number || name.starts_with("%%") ? 2 : 1);
  }
  return pattern;
}

}  // namespace

ReportWatch::ReportWatch(const Options& settings) {
  std::string name = environment("ELASTIC_REPORT");
  if (settings.report.empty()) {
    name = replaced(folder_.emplace().path(), "%", "%%") + "/%p.json";
    variables_ = {{"ELASTIC_REPORT", name}, {"ELASTIC_TIMELINE", "off"}};
  } else if (!name.empty()) {
    name = name.starts_with("~/") ? environment("HOME") + name.substr(1) : absolute_path(name);
    variables_ = {{"ELASTIC_REPORT", name}};
  } else {
    // It comes from the settings file, with our own id already in place of %p.
    name = replaced(replaced(settings.report, "%", "%%"), concat(::getpid()), "%p");
  }
  pattern_ = glob_pattern_of(name);
  earlier_ = matching_files();
}

Reports ReportWatch::collect() const {
  Reports reports;
  for (const auto& [path, stamp] : matching_files()) {
    if (const auto earlier = earlier_.find(path); earlier != earlier_.end() && earlier->second == stamp) continue;
    auto report = report_file::read(path);
    if (!report) {
      reports.problems.push_back(report.error().message);
      continue;
    }
    report->timeline.reset();  // It is large, and there may be a report for each of many ranks.
    reports.all.push_back(*std::move(report));
    if (!folder_) reports.kept_paths.push_back(path);
  }
  if (struct stat status{};
      ::lstat(pattern_.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && reports.all.empty()) {
    reports.problems.push_back(concat("the report ", pattern_, " is not a plain file, so it cannot be summed up"));
  }
  return reports;
}

std::map<std::string, ReportWatch::Stamp> ReportWatch::matching_files() const {
  std::map<std::string, Stamp> files;
  glob_t found{};
  if (::glob(pattern_.c_str(), 0, nullptr, &found) == 0) {
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
      if (struct stat status{}; ::stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        files[path] = {status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
      }
    }
  }
  ::globfree(&found);
  return files;
}

}  // namespace elastic::cli
