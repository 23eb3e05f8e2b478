#include "views/summary.h"

#include <algorithm>
#include <map>
#include <utility>

#include "support/text.h"
#include "terminal/terminal.h"
#include "views/figures.h"

namespace elastic::cli::views {
namespace {

using report_file::ByMode;
using report_file::Kernel;
using report_file::Report;

// Progress is measured to within a few percent.
constexpr double kLeastGain = 1.05;
constexpr double kLeastPartOfTime = 0.1;
constexpr std::string_view kCompareHint = " `elastic compare` times the whole program against native.";

ByMode<double> seconds_of(const Kernel& kernel) { return kernel.gpu_seconds.value_or(ByMode<double>{}); }

void rank_kernels(const std::vector<Kernel>& kernels, Summary& summary) {
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    summary.by_gpu_time.push_back(index);
    if (kernels[index].launches[Mode::native] > 0) summary.stayed_native.push_back(index);
  }
  std::ranges::stable_sort(summary.by_gpu_time, std::greater(), [&](std::size_t index) {
    return std::pair(seconds_of(kernels[index]).total(), kernels[index].launches.total());
  });
  std::ranges::stable_sort(summary.stayed_native, std::greater(), [&](std::size_t index) {
    return std::pair<double, std::uint64_t>(seconds_of(kernels[index])[Mode::native],
                                            kernels[index].launches[Mode::native]);
  });
}

std::vector<NativeGroup> group_by_reason(const std::vector<Kernel>& kernels, const std::vector<std::size_t>& native) {
  std::vector<NativeGroup> groups;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
  for (const std::size_t index : native) {
    const Kernel& kernel = kernels[index];
    const auto [place, is_new] = places.try_emplace({kernel.reason, kernel.remedy}, groups.size());
    if (is_new) groups.push_back({kernel.reason, kernel.remedy});
    NativeGroup& group = groups[place->second];
    group.kernels.push_back(index);
    group.launches += kernel.launches[Mode::native];
    group.gpu_seconds += seconds_of(kernel)[Mode::native];
  }
  std::ranges::stable_sort(groups, std::greater(),
                           [](const NativeGroup& group) { return std::pair(group.gpu_seconds, group.launches); });
  return groups;
}

Answer judge_activity(const Report& report, const Summary& summary) {
  const std::uint64_t launches = summary.launches.total();
  if (summary.launches.elastic() > 0) {
    const double seconds = summary.gpu_seconds.total();
    const std::string time =
        seconds > 0 ? concat(", with ", percent_text(summary.gpu_seconds.elastic() / seconds), " of the GPU time") : "";
    return {true,
            concat(grouped(summary.launches.elastic()), " of ", grouped(launches), " launches ran elastic", time, '.')};
  }
  if (report.policy == "off") return {false, "The policy was off: ELASTIC_POLICY says so, or a setting was bad."};
  if (report.process && !report.process->preloaded) {
    return {false, "The library was only linked. Preload it, or start the program with `elastic run`."};
  }
  if (launches == 0) return {true, "It was loaded, and saw no kernel launched."};
  return {true, concat("It saw ", grouped(launches), launches == 1 ? " launch" : " launches", ", and changed none.")};
}

Answer judge_help(const Summary& summary) {
  if (summary.launches.elastic() == 0) {
    if (summary.native_groups.empty()) return {false, "There was nothing to share."};
    const std::string& reason = summary.native_groups.front().reason;
    return {false, concat("Every launch ran as the program made it.",
                          reason.empty() ? "" : concat(" The main reason: ", reason, '.'))};
  }
  const auto [divided, native] = summary.throughput;
  if (!divided)
    return {std::nullopt, concat("The report has no progress of streams that divided a GPU.", kCompareHint)};
  // The ratio to native also cancels much of an error in the streams' speeds alone.
  const bool has_native = native.value_or(0) > 0;
  const double gain = has_native ? *divided / *native : *divided;
  const std::string figure = concat("While the GPU was divided, its streams got ", fixed(gain, 2), " times ",
                                    has_native ? "their native throughput." : "the throughput of taking turns.");
  const bool was_brief = summary.gpu_seconds.elastic() < kLeastPartOfTime * summary.gpu_seconds.total();
  if (gain >= kLeastGain) {
    if (was_brief) return {std::nullopt, concat(figure, " But little of the GPU time was elastic.", kCompareHint)};
    return {true, concat(figure, kCompareHint)};
  }
  if (was_brief) return {false, concat(figure, " That is no gain, and most of the run stayed native.")};
  return {std::nullopt, concat(figure, " That is no gain, but short kernels may have waited less.", kCompareHint)};
}

std::vector<std::string> caveats_of(const Report& report) {
  std::vector<std::string> caveats;
  if (report.process && !report.process->ended) {
    caveats.push_back(concat("The process had not ended: it was still running, or was killed. This is its first ",
                             duration_text(report.process->seconds), '.'));
  }
  const report_file::Dropped dropped = report.timeline ? report.timeline->dropped : report_file::Dropped{};
  for (const auto& [count, noun] : {std::pair(dropped.ranges, "NVTX range"), std::pair(dropped.decisions, "decision"),
                                    std::pair(dropped.streams, "stream")}) {
    if (count > 0) caveats.push_back(concat("The timeline had no room for ", counted(count, noun), '.'));
  }
  return caveats;
}

}  // namespace

std::vector<std::string> causes_of(std::span<const report_file::Stream> streams) {
  constexpr std::size_t kMostNamed = 8;
  std::map<std::string_view, std::vector<std::uint64_t>> by_cause;
  for (const report_file::Stream& stream : streams) {
    if (stream.has_cause()) by_cause[stream.outcome->cause].push_back(stream.id);
  }
  std::vector<std::string> sentences;
  for (const auto& [cause, ids] : by_cause) {
    std::string named;
    for (std::size_t i = 0; i < std::min(ids.size(), kMostNamed); ++i) named += concat(i == 0 ? " " : ", ", ids[i]);
    sentences.push_back(concat(ids.size() == 1 ? "Stream" : "Streams", named,
                               ids.size() > kMostNamed ? " and more" : "", " gained nothing: ", cause, '.'));
  }
  return sentences;
}

Summary summarise(const Report& report) {
  Summary summary;
  for (const Kernel& kernel : report.kernels) {
    summary.names.push_back(names_of(kernel.name));
    for (const Mode mode : kModes) {
      summary.launches[mode] += kernel.launches[mode];
      summary.gpu_seconds[mode] += seconds_of(kernel)[mode];
    }
  }
  rank_kernels(report.kernels, summary);
  summary.native_groups = group_by_reason(report.kernels, summary.stayed_native);
  summary.streams = histories_of(report);
  // A graph's replays add nothing to its kernels' times.
  for (const StreamHistory& history : summary.streams) {
    for (const report_file::Span& span : history.spans) {
      if (!span.kernel) summary.gpu_seconds[span.mode] += span.busy_us / 1e6;
    }
  }
  summary.throughput = throughput_of(summary.streams);
  summary.was_active = judge_activity(report, summary);
  summary.helped = judge_help(summary);
  summary.caveats = caveats_of(report);
  return summary;
}

}  // namespace elastic::cli::views
