#include "views/merged_reports.h"

#include <algorithm>
#include <map>
#include <utility>

#include "support/files.h"
#include "support/text.h"

namespace elastic::cli::views {
namespace {

using report_file::ByMode;
using report_file::Kernel;
using report_file::Process;
using report_file::Report;

template <class T>
void add(ByMode<T>& sum, const ByMode<T>& more) {
  for (const Mode mode : kModes) sum[mode] += more[mode];
}

class KernelSums {
 public:
  void count(const Kernel& kernel) {
    Sum& sum = sums_[kernel.name];
    add(sum.kernel.launches, kernel.launches);
    if (kernel.gpu_seconds) {
      if (!sum.kernel.gpu_seconds) sum.kernel.gpu_seconds.emplace();
      add(*sum.kernel.gpu_seconds, *kernel.gpu_seconds);
    }
    // Processes may have different reasons. That of the one with the most native launches stands for all.
    if (!sum.kernel.name.empty() && kernel.launches[Mode::native] <= sum.most_native) return;
    sum.most_native = kernel.launches[Mode::native];
    sum.kernel.name = kernel.name;
    sum.kernel.reason = kernel.reason;
    sum.kernel.remedy = kernel.remedy;
  }

  std::vector<Kernel> kernels() const {
    std::vector<Kernel> kernels;
    kernels.reserve(sums_.size());
    for (const auto& [name, sum] : sums_) kernels.push_back(sum.kernel);
    return kernels;
  }

 private:
  struct Sum {
    Kernel kernel;
    std::uint64_t most_native = 0;
  };

  std::map<std::string, Sum> sums_;
};

/// Ids and start times repeat on other nodes and in containers, so the job, the rank and the GPUs count too.
std::string identity_of(const Report& report, const std::string& path) {
  if (!report.process || !report.process->start_ticks) return real_path(path).empty() ? path : real_path(path);
  const Process& process = *report.process;
  std::string identity =
      concat(process.pid, ' ', *process.start_ticks, ' ', process.rank.value_or(0), ' ', process.job);
  for (const report_file::Gpu& gpu : report.gpus) identity += ' ' + gpu.uuid;
  return identity;
}

}  // namespace

Result<MergedReports> merge_reports(const std::vector<std::string>& paths) {
  std::vector<std::pair<Report, MergedReports::Part>> read;
  std::map<std::string, std::string> paths_by_identity;
  KernelSums sums;
  for (const std::string& path : paths) {
    Result<Report> report = report_file::read(path);
    if (!report) return report.error();
    if (const auto [earlier, is_new] = paths_by_identity.try_emplace(identity_of(*report, path), path); !is_new) {
      return Error{concat(earlier->second, " and ", path, " are reports of one process, which would count twice")};
    }
    const Summary summary = summarise(*report);
    // So that a thousand ranks need little more memory than one.
    for (const Kernel& kernel : std::exchange(report->kernels, {})) sums.count(kernel);
    report->timeline.reset();
    read.emplace_back(*std::move(report), MergedReports::Part{path, summary.was_active, summary.helped, summary.caveats,
                                                              summary.launches, summary.gpu_seconds});
  }
  std::ranges::stable_sort(read, {}, [](const auto& each) {
    const Process process = each.first.process.value_or(Process());
    return std::pair(process.job, process.rank);
  });

  MergedReports merged;
  merged.whole.kernels = sums.kernels();
  merged.summary = summarise(merged.whole);
  // The parts' times include graphs, which add nothing to kernels.
  merged.summary.gpu_seconds = {};
  for (auto& [report, part] : read) {
    add(merged.summary.gpu_seconds, part.gpu_seconds);
    merged.processes.push_back(std::move(report));
    merged.parts.push_back(std::move(part));
  }
  return merged;
}

}  // namespace elastic::cli::views
