#include "report/report.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "support/text.h"

namespace elastic::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;

std::string reason_of(const Kernel& kernel) {
  const std::string_view last = message_of(kernel.last_reason);
  if (kernel.missing_modes.find(last) != std::string::npos) return kernel.missing_modes;
  return kernel.missing_modes.empty() ? std::string(last) : concat(kernel.missing_modes, "; ", last);
}

Json describe(const Occupancy& occupancy) {
  return {{"source", occupancy.source == Source::cupti ? "cupti" : "attributes"},
          {"blocks_per_sm", occupancy.blocks_per_sm},
          {"fraction", occupancy.fraction},
          {"limited_by", occupancy.limited_by},
          {"registers", occupancy.registers},
          {"shared_bytes", occupancy.shared_bytes},
          {"block_threads", occupancy.block_threads}};
}

Json describe(const Load& load) { return {{"warps", load.warps}, {"issue", load.issue}, {"memory", load.memory}}; }

Json describe(const Share& share) {
  return {{"sms", share.sms}, {"of_each_sm", share.of_each_sm}, {"of_gpu", share.of_gpu}};
}

template <class Value>
Json by_mode(const std::array<Value, kModes.size()>& values) {
  Json object;
  for (const Mode mode : kModes) object[std::string(name_of(mode))] = values[static_cast<std::size_t>(mode)];
  return object;
}

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json describe(const Kernel& kernel) {
  return {{"name", kernel.name},
          {"reason", reason_of(kernel)},
          {"remedy", kernel.remedy},
          {"route", kernel.route == Route::none ? Json() : Json(name_of(kernel.route))},
          {"launches", by_mode(kernel.launches)},
          {"gpu_seconds", kernel.gpu_seconds ? by_mode(*kernel.gpu_seconds) : Json()},
          {"occupancy", kernel.occupancy ? describe(*kernel.occupancy) : Json()},
          {"load", kernel.load ? describe(*kernel.load) : Json()},
          {"share", kernel.share ? describe(*kernel.share) : Json()},
          {"streams", kernel.streams}};
}

Json describe(const Process& process) {
  return {{"pid", process.pid},
          {"start_ticks", process.start_ticks},
          {"rank", or_null(process.rank)},
          {"command", process.command},
          {"preloaded", process.is_preloaded},
          {"seconds", process.seconds},
          {"ended", process.has_ended},
          {"run", process.run},
          {"job", process.job}};
}

Json describe(const Usage& usage) {
  return {{"uuid", usage.uuid},
          {"gpu_seconds", usage.gpu_seconds},
          {"held_seconds", usage.held_seconds},
          {"memory_bytes", usage.memory_bytes},
          {"most_memory_bytes", usage.most_memory_bytes},
          {"compute_limit", or_null(usage.compute_limit)},
          {"memory_limit_bytes", or_null(usage.memory_limit_bytes)}};
}

Json describe(const Gpu& gpu) {
  return {{"name", gpu.name},
          {"uuid", gpu.uuid},
          {"parent_uuid", gpu.parent_uuid},
          {"architecture", concat("sm_", gpu.architecture)},
          {"sms", gpu.sms}};
}

Json describe(const Energy& energy) {
  return {
      {"joules", energy.joules}, {"seconds", energy.seconds}, {"energy_delay_product", energy.joules * energy.seconds}};
}

double part_of_each(device::Share share) { return static_cast<double>(share.of_each) / device::kWholeSm; }

Json describe(const Holding& holding, const Gpu& gpu) {
  if (holding.mode == Mode::native) return {};
  const device::Share share = holding.share;
  return {{"mode", name_of(holding.mode)},
          {"first_sm", share.first_sm},
          {"sms", share.sms},
          {"of_each_sm", part_of_each(share)},
          {"of_gpu", part_of_each(share) * share.sms / gpu.sms}};
}

Json describe(const Outcome& outcome) {
  return {{"step_us", outcome.step > Time() ? Json(outcome.step.count()) : Json()},
          {"mechanism", name_of(outcome.mechanism)},
          {"cause", outcome.cause}};
}

Json describe(const Requests& requests) {
  return {{"count", requests.count},
          {"p50_us", requests.median.count()},
          {"p99_us", requests.p99.count()},
          {"target_us", requests.target > Time() ? Json(requests.target.count()) : Json()},
          {"cause", requests.cause}};
}

Json describe(const Stream& stream, const Gpu& gpu) {
  return {{"id", stream.id},
          {"gpu", stream.gpu},
          {"name", stream.name},
          {"priority", stream.priority},
          {"launches", stream.launches},
          {"progress", or_null(stream.progress)},
          {"share", describe(stream.holding, gpu)},
          {"outcome", stream.outcome ? describe(*stream.outcome) : Json()},
          {"requests", stream.requests ? describe(*stream.requests) : Json()},
          {"yielded_us", stream.yielded.count()}};
}

std::string text_of(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// Downwards, so that spans which touch do not come to overlap.
double tenths(Time time) { return std::floor(10 * time.count()) / 10; }

/// A line for each row.
template <class Rows, class Describe>
std::string rows_of(std::string_view name, const Rows& rows, const Describe& describe_row) {
  std::string text = concat("\n    \"", name, "\": [");
  for (const auto& row : rows) text += concat(&row == &rows.front() ? "" : ",", "\n      ", text_of(describe_row(row)));
  return text + "],";
}

std::string text_of(const Timeline& timeline, const Report& report) {
  std::unordered_map<std::string_view, std::int64_t> places;
  for (const Kernel& kernel : report.kernels) places.emplace(kernel.name, std::ssize(places));
  const auto span_row = [&](const Span& span) {
    const std::int64_t kernel = span.kernel == nullptr ? -1 : places.at(*span.kernel);
    return Json{span.stream,           kernel,        name_of(span.mode),       tenths(span.start),
                tenths(span.duration), span.launches, tenths(span.kernels_time)};
  };
  const auto share_row = [](const Change<Holding>& change) {
    const device::Share share = change.value.share;
    return Json{change.stream,  tenths(change.time), name_of(change.value.mode),
                share.first_sm, share.sms,           part_of_each(share)};
  };
  const auto progress_row = [](const Change<double>& change) {
    return Json{change.stream, tenths(change.time), std::round(1e3 * change.value) / 1e3};
  };
  const auto range_row = [](const Range& range) {
    return Json{range.thread, range.name, tenths(range.start), tenths(range.duration)};
  };
  const auto decision_row = [](const Decision& decision) {
    return Json{
        {"us", tenths(decision.time)}, {"streams", decision.streams}, {"what", decision.what}, {"why", decision.why}};
  };
  // Ranges arrive as they end.
  std::vector<Range> ranges = timeline.ranges;
  std::ranges::stable_sort(ranges, {}, [](const Range& range) { return std::pair(range.start, -range.duration); });
  const Json dropped = {{"ranges", timeline.dropped_ranges},
                        {"decisions", timeline.dropped_decisions},
                        {"streams", report.dropped_streams}};
  return concat('{', rows_of("spans", timeline.spans, span_row), rows_of("shares", timeline.shares, share_row),
                rows_of("progress", timeline.progress, progress_row), rows_of("ranges", ranges, range_row),
                rows_of("decisions", timeline.decisions, decision_row), "\n    \"dropped\": ", text_of(dropped),
                "\n  }");
}

}  // namespace

std::string to_json(const Report& report) {
  Json gpus = Json::array();
  Json streams = Json::array();
  Json kernels = Json::array();
  Json usage = Json::array();
  for (const Usage& each : report.usage) usage.push_back(describe(each));
  for (const Gpu& gpu : report.gpus) gpus.push_back(describe(gpu));
  for (const Stream& stream : report.streams) streams.push_back(describe(stream, report.gpus.at(stream.gpu)));
  for (const Kernel& kernel : report.kernels) kernels.push_back(describe(kernel));
  std::string text = text_of({{"version", kVersion},
                              {"policy", report.policy},
                              {"process", describe(report.process)},
                              {"gpus", gpus},
                              {"energy", report.energy ? describe(*report.energy) : Json()},
                              {"usage", usage},
                              {"streams", streams},
                              {"kernels", kernels}},
                             2);
  text.erase(text.rfind('\n'));
  return concat(text, ",\n  \"timeline\": ", report.timeline ? text_of(*report.timeline, report) : "null", "\n}\n");
}

}  // namespace elastic::report
