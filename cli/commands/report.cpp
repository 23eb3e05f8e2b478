#include <algorithm>
#include <filesystem>
#include <memory>

#include "commands/commands.h"
#include "support/files.h"
#include "support/text.h"
#include "views/json_views.h"
#include "views/page.h"
#include "views/tables.h"
#include "views/trace.h"

namespace elastic::cli {
namespace {

using namespace views;

struct ReportRequest {
  std::vector<std::string> paths;
  bool as_json = false;
  bool lists_all = false;
  std::string page_path;
  std::string trace_path;
};

bool is_same_file(const std::string& one, const std::string& other) {
  namespace fs = std::filesystem;
  if (one.empty() || other.empty()) return false;
  std::error_code error;
  if (fs::equivalent(one, other, error)) return true;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(one, error), error);
  return !error && resolved == fs::weakly_canonical(fs::absolute(other, error), error);
}

Result<std::string> show_merged(const ReportRequest& request) {
  const Result<MergedReports> merged = merge_reports(request.paths);
  if (!merged) return merged.error();
  return request.as_json ? merged_json(*merged) : merged_table(*merged, Terminal::of(stdout), request.lists_all);
}

Result<std::string> show(const ReportRequest& request) {
  const std::string& path = request.paths.front();
  const Result<report_file::Report> report = report_file::read(path);
  if (!report) return report.error();
  if (!request.trace_path.empty() && !report->timeline) {
    return Error{concat(path, " has no timeline to trace: run the program without ELASTIC_TIMELINE=off")};
  }
  const Summary summary = summarise(*report);
  if (!request.page_path.empty()) {
    if (auto written = replace_file(request.page_path, page_of(*report, summary)); !written) return written.error();
  }
  if (!request.trace_path.empty()) {
    if (auto written = replace_file(request.trace_path, trace_of(*report, summary)); !written) return written.error();
  }
  if (request.as_json) return report_json(*report, summary);
  if (!request.page_path.empty() || !request.trace_path.empty()) return std::string();
  return report_table(*report, summary, Terminal::of(stdout), request.lists_all);
}

int run_report(const ReportRequest& request) {
  for (const std::string& output : {request.page_path, request.trace_path}) {
    if (std::ranges::any_of(request.paths, [&](const std::string& path) { return is_same_file(output, path); })) {
      return fail(kBadUsage, concat(output, " is the report itself: name another file to write"));
    }
    // As from `elastic report --html *.json`.
    if (!output.empty() && can_be_replaced(output) && report_file::read(output)) {
      return fail(kBadUsage, concat(output, " is a report: name another file to write"));
    }
  }
  if (is_same_file(request.page_path, request.trace_path)) {
    return fail(kBadUsage, "--html and --trace name the same file");
  }
  if (request.paths.size() == 1) return print(show(request));
  if (!request.page_path.empty() || !request.trace_path.empty()) {
    return fail(kBadUsage, "--html and --trace take one report, since each process's timeline has its own clock");
  }
  return print(show_merged(request));
}

}  // namespace

Command report_command() {
  const auto request = std::make_shared<ReportRequest>();
  return {
      .name = "report",
      .summary = "Show what the library did in a run, and whether it helped",
      .options = {required(list_argument("FILE", "A report, as ELASTIC_REPORT names it; several are merged",
                                         request->paths)),
                  flag("--all", "List every stream and kernel, with whole names", request->lists_all),
                  flag("--json", "Print JSON", request->as_json),
                  text_option("--html", "FILE", "Write a self-contained page with the timeline", request->page_path),
                  text_option("--trace", "FILE", "Write a trace for Perfetto", request->trace_path)},
      .examples = {{"elastic report run.json", "See which kernels stayed native, why, and what to do about it."},
                   {"elastic report rank-*.json", "Add up the usage and kernels of a job's ranks."},
                   {"elastic report run.json --html run.html", "Make a page to open in a browser."},
                   {"elastic report run.json --trace run.pftrace", "Make a trace to open at ui.perfetto.dev."}},
      .action = [request] { return run_report(*request); }};
}

}  // namespace elastic::cli
