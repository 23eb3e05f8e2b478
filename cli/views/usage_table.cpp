#include "views/usage_table.h"

#include <map>
#include <utility>
#include <vector>

#include "support/text.h"
#include "views/figures.h"

namespace elastic::cli::views {
namespace {

using report_file::Process;
using report_file::Report;
using report_file::Usage;

/// "GPU-" and the first group of digits.
std::string short_uuid(const std::string& uuid) { return uuid.substr(0, uuid.find('-', uuid.find('-') + 1)); }

struct Member {
  const Process& process;
  const Usage& usage;
};

std::string memory_text(std::uint64_t bytes) { return bytes_text(static_cast<double>(bytes)); }

std::vector<Cell> row_of(const Member& member, const std::string& gpu, const std::string& job) {
  const auto& [process, usage] = member;
  const std::string limit = usage.memory_limit_bytes ? " of " + memory_text(*usage.memory_limit_bytes) : "";
  return {concat(process.pid),
          gpu,
          duration_text(usage.gpu_seconds),
          usage.compute_limit ? percent_text(*usage.compute_limit) : "-",
          duration_text(usage.held_seconds),
          memory_text(usage.memory_bytes) + limit,
          memory_text(usage.most_memory_bytes),
          job};
}

/// Peaks are not added up, since they need not have come at one time.
std::vector<Cell> total_of(const std::vector<Member>& members, const std::string& gpu, const std::string& job) {
  double gpu_seconds = 0;
  double held_seconds = 0;
  double bytes = 0;
  for (const Member& member : members) {
    gpu_seconds += member.usage.gpu_seconds;
    held_seconds += member.usage.held_seconds;
    bytes += static_cast<double>(member.usage.memory_bytes);
  }
  return {{"all", Colour::bold},
          gpu,
          duration_text(gpu_seconds),
          "",
          duration_text(held_seconds),
          bytes_text(bytes),
          "",
          job};
}

}  // namespace

std::string usage_table(std::span<const Report> reports, const Terminal& terminal) {
  std::map<std::pair<std::string, std::string>, std::vector<Member>> by_job_and_gpu;
  for (const Report& report : reports) {
    if (!report.process) continue;
    for (const Usage& usage : report.usage)
      by_job_and_gpu[{report.process->job, usage.uuid}].push_back({*report.process, usage});
  }
  if (by_job_and_gpu.empty()) return "";
  Table table({">PID", "GPU", ">GPU TIME", ">LIMIT", ">HELD BACK", "MEMORY", ">PEAK", "JOB"});
  for (const auto& [names, members] : by_job_and_gpu) {
    const std::string job = names.first.empty() ? "-" : names.first;
    const std::string gpu = short_uuid(names.second);
    for (const Member& member : members) table.add_row(row_of(member, gpu, job));
    if (!names.first.empty() && members.size() > 1) table.add_row(total_of(members, gpu, job));
  }
  return table.render(terminal);
}

}  // namespace elastic::cli::views
