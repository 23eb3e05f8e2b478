#include "commands/run/run_summary.h"

#include <algorithm>
#include <set>

#include "process/obstacles.h"
#include "support/kernel_names.h"
#include "support/text.h"
#include "terminal/terminal.h"

namespace elastic::cli {
namespace {

constexpr std::size_t kMostReasons = 3;
constexpr std::size_t kMostStreams = 8;
constexpr std::size_t kNameColumns = 48;

/// The kernels that stayed native for one reason.
struct Holdouts {
  const report_file::Kernel* heaviest = nullptr;
  std::set<std::string> names;
  std::pair<double, std::uint64_t> weight;
};

/// By GPU time where that was measured, and then by launches.
std::pair<double, std::uint64_t> native_weight_of(const report_file::Kernel& kernel) {
  return {kernel.gpu_seconds ? (*kernel.gpu_seconds)[Mode::native] : 0, kernel.launches[Mode::native]};
}

std::vector<Holdouts> holdouts_in(const Reports& reports) {
  std::map<std::string, Holdouts> by_reason;
  for (const report_file::Report& report : reports.all) {
    for (const report_file::Kernel& kernel : report.kernels) {
      // Every kernel runs native until it is compiled and measured, which needs no explaining.
      if (kernel.reason.empty() || kernel.launches[Mode::native] <= kernel.launches.elastic()) continue;
      Holdouts& group = by_reason[kernel.reason];
      const auto weight = native_weight_of(kernel);
      if (group.heaviest == nullptr || weight > native_weight_of(*group.heaviest)) group.heaviest = &kernel;
      group.names.insert(kernel.name);
      group.weight = {group.weight.first + weight.first, group.weight.second + weight.second};
    }
  }
  std::vector<Holdouts> groups;
  groups.reserve(by_reason.size());
  for (auto& [reason, group] : by_reason) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(), &Holdouts::weight);
  return groups;
}

std::string headline_of(const Reports& reports) {
  const std::string& policy = reports.all.front().policy;
  const std::string where = concat(" in ", counted(reports.all.size(), "process", "processes"));
  if (policy == "off") return concat("loaded", where, ", but the policy is off");
  const std::string active = concat("active", where, policy.empty() ? "" : " with the policy " + policy, ": ");
  const auto launches = launches_in(reports);
  if (launches.total() == 0) return active + "no kernel was launched";
  if (launches.elastic() == 0)
    return concat(active, counted(launches.total(), "launch", "launches"), " ran native, and none elastic");
  std::string modes;
  for (const Mode mode : std::span(kModes).subspan(1)) {
    if (launches[mode] != 0) modes += concat(modes.empty() ? "" : ", ", launches[mode], ' ', name_of(mode));
  }
  return concat(active, launches.elastic(), " of ", counted(launches.total(), "launch", "launches"), " ran elastic (",
                modes, ')');
}

void add_progress(std::vector<std::string>& lines, const Reports& reports) {
  std::string speeds;
  std::size_t streams = 0;
  for (const report_file::Report& report : reports.all) {
    for (const report_file::Stream& stream : report.streams) {
      if (stream.progress && ++streams <= kMostStreams)
        speeds += concat(streams == 1 ? "" : ", ", fixed(100 * *stream.progress, 0), '%');
    }
  }
  if (streams > kMostStreams) speeds += ", ...";
  if (streams >= 2)
    lines.push_back(concat("side by side, ", streams, " streams kept ", speeds, " of their speed alone"));
  // Processes that were planned together have the same cause.
  for (const report_file::Report& report : reports.all) {
    if (const auto stream = std::ranges::find_if(report.streams, &report_file::Stream::has_cause);
        stream != report.streams.end())
      return lines.push_back(concat("stream ", stream->id, " gained nothing: ", stream->outcome->cause));
  }
}

void add_reasons(std::vector<std::string>& lines, const Reports& reports) {
  const std::vector<Holdouts> groups = holdouts_in(reports);
  for (std::size_t rank = 0; rank < std::min(groups.size(), kMostReasons); ++rank) {
    const report_file::Kernel& kernel = *groups[rank].heaviest;
    const std::size_t others = groups[rank].names.size() - 1;
    lines.push_back(concat(shortened(names_of(kernel.name).full, kNameColumns),
                           others == 0 ? "" : " and " + counted(others, "other kernel"), " ran native (",
                           counted(groups[rank].weight.second, "launch", "launches"), "): ", kernel.reason));
    if (!kernel.remedy.empty()) lines.push_back("  " + kernel.remedy);
  }
  if (groups.size() > kMostReasons) {
    lines.push_back(concat("and ", counted(groups.size() - kMostReasons, "more reason"),
                           reports.kept_paths.empty() ? ": --report FILE keeps them all" : ""));
  }
}

}  // namespace

report_file::ByMode<std::uint64_t> launches_in(const Reports& reports) {
  report_file::ByMode<std::uint64_t> launches;
  for (const report_file::Report& report : reports.all) {
    for (const report_file::Kernel& kernel : report.kernels) {
      for (const Mode mode : kModes) launches[mode] += kernel.launches[mode];
    }
  }
  return launches;
}

std::vector<std::string> summary_of(const Reports& reports, const std::string& command) {
  std::vector<std::string> lines = reports.problems;
  if (reports.all.empty()) return lines.empty() ? why_not_active(command) : lines;
  lines.push_back(headline_of(reports));
  add_progress(lines, reports);
  if (reports.all.front().policy != "off") add_reasons(lines, reports);
  const auto is_unfinished = [](const report_file::Report& report) { return report.process && !report.process->ended; };
  if (const auto unfinished = std::ranges::count_if(reports.all, is_unfinished); unfinished != 0) {
    lines.push_back(
        concat("the last seconds are missing for ", counted(unfinished, "process", "processes"), " that did not exit"));
  }
  if (const std::size_t kept = reports.kept_paths.size(); kept != 0) {
    lines.push_back(concat("see more with: elastic report ", reports.kept_paths.front(),
                           kept == 1 ? "" : concat(" (1 of ", kept, " reports)")));
  }
  return lines;
}

}  // namespace elastic::cli
