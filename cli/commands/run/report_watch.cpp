#include "commands/run/report_watch.h"

#include <fnmatch.h>
#include <glob.h>
#include <sys/stat.h>

#include <random>
#include <span>
#include <stdexcept>

#include "support/file_descriptor.h"
#include "support/files.h"
#include "support/text.h"
#include "support/user_text.h"
#include "terminal/setting_options.h"

namespace elastic::cli {
namespace {

constexpr const char* kRunVariable = "ELASTIC_RUN_ID";

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// A report's name with `number` for %p and %r, and a backslash before each of the `special` characters.
std::string expanded(std::string_view name, std::string_view number, std::string_view special = "") {
  std::string text;
  while (!name.empty()) {
    const bool is_number = name.starts_with("%p") || name.starts_with("%r");
    text += is_number ? number : concat(name.find_first_of(special) == 0 ? "\\" : "", name.front());
    name.remove_prefix(is_number || name.starts_with("%%") ? 2 : 1);
  }
  return text;
}

bool has_number(std::string_view name) { return expanded(name, "0") != expanded(name, ""); }

/// That of a run which this one is part of comes first.
std::string new_run_id() {
  std::random_device random;
  return concat(environment(kRunVariable), ::getpid(), '-', random(), '/');
}

}  // namespace

ReportWatch::ReportWatch(const Options& settings) : name_(environment("ELASTIC_REPORT")), run_(new_run_id()) {
  if (settings.report.empty()) {
    try {
      name_ = as_report_name(folder_.emplace().path()) + "/%p.json";
    } catch (const std::runtime_error& error) {
      name_.clear();
      problem_ = concat("there is no summary: ", error.what());
      return;
    }
    variables_ = {{"ELASTIC_REPORT", name_}, {"ELASTIC_TIMELINE", "off"}};
  } else if (!name_.empty()) {
    name_ =
        name_.starts_with("~/") ? as_report_name(environment("HOME")) + name_.substr(1) : absolute_report_name(name_);
    variables_ = {{"ELASTIC_REPORT", name_}};
  } else {
    // It comes from the settings file, with our own id already in place of %p.
    name_ = replaced(as_report_name(settings.report), concat(::getpid()), "%p");
  }
  variables_.emplace(kRunVariable, run_);
  earlier_ = matching_files();
}

Reports ReportWatch::collect() const {
  if (name_.empty()) return {.problems = {problem_}};
  Reports reports;
  bool has_met_other_runs = false;
  for (const auto& [path, stamp] : matching_files()) {
    if (const auto earlier = earlier_.find(path); earlier != earlier_.end() && earlier->second == stamp) continue;
    auto report = report_file::read(path);
    if (!report) {
      reports.problems.push_back(report.error().message);
      continue;
    }
    // A launcher may pass the report's name on, and not the id.
    if (report->process && !report->process->run.empty() && !report->process->run.starts_with(run_)) {
      has_met_other_runs = true;
      continue;
    }
    report->timeline.reset();  // It is large, and there may be a report for each of many ranks.
    reports.all.push_back(*std::move(report));
    if (!folder_) reports.kept_paths.push_back(path);
  }
  if (!reports.all.empty()) return reports;
  if (std::string why = why_there_is_none(has_met_other_runs); !why.empty()) reports.problems.push_back(std::move(why));
  return reports;
}

std::string ReportWatch::why_there_is_none(bool has_met_other_runs) const {
  if (!has_number(name_)) {
    const std::string path = expanded(name_, "");
    if (!can_be_replaced(path)) return concat("the report ", path, " is not a plain file, so it cannot be summed up");
    if (has_met_other_runs) return concat("another run has written to ", path, ": put %p or %r in the report's name");
  }
  const std::string_view folder = std::string_view(name_).substr(0, name_.rfind('/') + 1);
  const std::string path = expanded(folder, "");
  return has_number(folder) || has_room(path) ? "" : system_error("write a report in", path).message;
}

std::map<std::string, ReportWatch::Stamp> ReportWatch::matching_files() const {
  // glob() has no pattern for digits alone.
  const std::string exact = expanded(name_, "+([0-9])", "*?[\\(");
  std::map<std::string, Stamp> files;
  glob_t found{};
  if (::glob(expanded(name_, "[0-9]*", "*?[\\").c_str(), 0, nullptr, &found) == 0) {
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
      if (::fnmatch(exact.c_str(), path, FNM_EXTMATCH) != 0) continue;
      if (struct stat status{}; ::stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        files[path] = {status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
      }
    }
  }
  ::globfree(&found);
  return files;
}

}  // namespace elastic::cli
