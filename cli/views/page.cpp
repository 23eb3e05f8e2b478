#include "views/page.h"

#include <nlohmann/json.hpp>

#include "page_template.h"
#include "support/text.h"
#include "terminal/terminal.h"
#include "views/figures.h"

namespace elastic::cli::views {
namespace {

using Json = nlohmann::json;
using namespace report_file;

// The time to open the page grows with its size, which these bound.
constexpr std::size_t kKernelNameBudget = 2 << 20;
constexpr std::size_t kShortestKernelName = 200;
constexpr std::size_t kLongestRangeName = 200;
constexpr std::size_t kLongestSentence = 1000;

Json json_of(const Answer& answer) {
  return {{"isYes", answer.is_yes ? Json(*answer.is_yes) : Json()}, {"text", answer.text}};
}

Json json_of(const Energy& energy) {
  return {{"amount", with_prefix(energy.joules, "J")}, {"text", energy_text(energy)}};
}

std::string occupancy_text(const Occupancy& occupancy) {
  std::string limit = occupancy.limited_by;
  std::ranges::replace(limit, '_', ' ');
  return concat(counted(occupancy.blocks_per_sm, "block"), " of ", occupancy.block_threads, " threads on an SM (",
                percent_text(occupancy.fraction), "), limited by ", limit, "; ", occupancy.registers, " registers, ",
                grouped(occupancy.shared_bytes), " bytes of shared memory");
}

Json kernels_of(const Report& report, const Summary& summary) {
  const std::size_t longest_name = std::max(kShortestKernelName, kKernelNameBudget / (report.kernels.size() + 1));
  Json kernels = Json::array();
  for (std::size_t index = 0; index < report.kernels.size(); ++index) {
    const Kernel& kernel = report.kernels[index];
    kernels.push_back({{"name", shortened(summary.names[index].full, longest_name)},
                       {"reason", shortened(kernel.reason, kLongestSentence)},
                       {"remedy", shortened(kernel.remedy, kLongestSentence)},
                       {"launches", kernel.launches.values},
                       {"seconds", kernel.gpu_seconds ? Json(kernel.gpu_seconds->values) : Json()},
                       {"occupancy", kernel.occupancy ? occupancy_text(*kernel.occupancy) : ""}});
  }
  return kernels;
}

std::string outcome_text(const Stream& stream) {
  if (const auto& requests = stream.requests) {
    return concat("requests take ", duration_text(requests->p50_us / 1e6), ", p99 ",
                  duration_text(requests->p99_us / 1e6), requests->cause.empty() ? "" : "; above the target, because ",
                  requests->cause);
  }
  if (stream.yielded_us > 0) return concat("yielded to requests for ", duration_text(stream.yielded_us / 1e6));
  if (stream.has_cause()) return stream.outcome->cause;
  return std::string(name_of(stream.outcome ? stream.outcome->mechanism : Mode::native));
}

Json stream_of(const Report& report, const StreamHistory& history) {
  const Stream& stream = history.stream;
  Json spans = Json::array();
  for (const Span& span : history.spans) {
    spans.push_back(
        {span.start_us, span.duration_us, span.kernel ? Json(*span.kernel) : Json(), span.mode, span.launches});
  }
  Json shares = Json::array();
  const auto gpu_sms = static_cast<double>(sms_of_gpu(report, history));
  for (const ShareChange& share : history.shares) {
    shares.push_back({share.start_us, share.mode, share.first_sm,
                      share.of_each_sm * static_cast<double>(share.sms) / gpu_sms,
                      share_text(share.first_sm, share.sms, share.of_each_sm)});
  }
  Json progress = Json::array();
  for (const ProgressSample& sample : history.progress) progress.push_back({sample.time_us, sample.progress});
  const auto& share = stream.share;
  const report_file::Outcome outcome = stream.outcome.value_or(report_file::Outcome());
  return {{"id", concat(stream.id)},
          {"label", label_of(stream)},
          {"gpu", stream.gpu.value_or(0)},
          {"priority", stream.priority},
          {"launches", stream.launches},
          {"lastProgress", stream.progress ? Json(*stream.progress) : Json()},
          {"lastShare",
           share ? concat(name_of(share->mode), ": ", share_text(share->first_sm, share->sms, share->of_each_sm))
                 : "native"},
          {"step", outcome.step_us ? duration_text(*outcome.step_us / 1e6) : "-"},
          {"outcome", outcome_text(stream)},
          {"spans", std::move(spans)},
          {"shares", std::move(shares)},
          {"progress", std::move(progress)}};
}

Json ranges_of(const Timeline& timeline) {
  Json ranges = Json::array();
  for (const Range& range : timeline.ranges) {
    ranges.push_back(
        {range.start_us, range.duration_us, concat(range.thread), shortened(range.name, kLongestRangeName)});
  }
  return ranges;
}

Json decisions_of(const Timeline& timeline) {
  Json decisions = Json::array();
  for (const Decision& decision : timeline.decisions) {
    Json streams = Json::array();
    for (const std::uint64_t id : decision.streams) streams.push_back(concat(id));
    decisions.push_back({{"start", decision.time_us},
                         {"streams", std::move(streams)},
                         {"what", shortened(decision.what, kLongestSentence)},
                         {"why", shortened(decision.why, kLongestSentence)}});
  }
  return decisions;
}

/// page/model.js reads this. Ids are texts, since JavaScript's numbers have only 53 bits.
Json figures_of(const Report& report, const Summary& summary) {
  Json modes = Json::array();
  for (const Mode mode : kModes) modes.push_back(name_of(mode));
  Json gpus = Json::array();
  for (const Gpu& gpu : report.gpus) gpus.push_back(concat(gpu.name, ", ", gpu.sms, " SMs"));
  Json streams = Json::array();
  for (const StreamHistory& history : summary.streams) streams.push_back(stream_of(report, history));
  return {{"command", command_of(report)},
          {"circumstances", circumstances_of(report)},
          {"caveats", summary.caveats},
          {"active", json_of(summary.was_active)},
          {"helped", json_of(summary.helped)},
          {"energy", report.energy ? json_of(*report.energy) : Json()},
          {"modes", std::move(modes)},
          {"gpus", std::move(gpus)},
          {"streams", std::move(streams)},
          {"kernels", kernels_of(report, summary)},
          {"stayedNative", summary.stayed_native},
          {"hasTimeline", report.timeline.has_value()},
          {"ranges", report.timeline ? ranges_of(*report.timeline) : Json::array()},
          {"decisions", report.timeline ? decisions_of(*report.timeline) : Json::array()}};
}

}  // namespace

std::string page_of(const Report& report, const Summary& summary) {
  constexpr std::string_view kPlace = "{{figures}}";
  const std::size_t place = kPageTemplate.find(kPlace);
  std::string page(kPageTemplate.substr(0, place));
  // Without '<', no name can end the script element or start a comment in it.
  for (const char c : figures_of(report, summary).dump(-1, ' ', false, Json::error_handler_t::replace)) {
    page += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  }
  page += kPageTemplate.substr(place + kPlace.size());
  return page;
}

}  // namespace elastic::cli::views
