#include "views/report_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/encoding.h"
#include "support/files.h"
#include "support/json_field.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli::report_file {
namespace {

constexpr std::uint64_t kVersion = 1;
constexpr std::uint64_t kLargestFile = 256 << 20;
constexpr int kDeepestNesting = 64;

std::string text_or_empty(const JsonField& field) { return field ? field.text() : ""; }
std::uint64_t count_or_zero(const JsonField& field) { return field ? field.count() : 0; }
double amount_or_zero(const JsonField& field) { return field ? field.amount() : 0; }

Mode read_mode(const JsonField& field) {
  const std::string name = field.text();
  for (const Mode mode : kModes) {
    if (name == name_of(mode)) return mode;
  }
  field.reject("native, loop, slice, partition or priority");
}

std::size_t read_index(const JsonField& field, std::size_t size, std::string_view list) {
  const std::int64_t index = field.integer();
  if (index < 0 || static_cast<std::size_t>(index) >= size) {
    field.reject(concat("an index into ", list, ", of which there are ", size));
  }
  return static_cast<std::size_t>(index);
}

template <class T>
ByMode<T> read_by_mode(const JsonField& field, T (*read_value)(const JsonField&)) {
  ByMode<T> values;
  for (const Mode mode : kModes) values[mode] = read_value(field[std::string(name_of(mode)).c_str()]);
  return values;
}

Process read_process(const JsonField& field) {
  return {.pid = count_or_zero(field["pid"]),
          .start_ticks = field["start_ticks"].maybe(&JsonField::count),
          .rank = field["rank"].maybe(&JsonField::count),
          .command = field["command"].each(&JsonField::text),
          .preloaded = field["preloaded"].maybe(&JsonField::flag).value_or(true),
          .seconds = amount_or_zero(field["seconds"]),
          .ended = field["ended"].maybe(&JsonField::flag).value_or(true),
          .run = text_or_empty(field["run"]),
          .job = text_or_empty(field["job"])};
}

Gpu read_gpu(const JsonField& field) {
  return {text_or_empty(field["name"]), text_or_empty(field["uuid"]), text_or_empty(field["architecture"]),
          count_or_zero(field["sms"]), text_or_empty(field["parent_uuid"])};
}

Energy read_energy(const JsonField& field) {
  return {field["joules"].amount(), field["seconds"].amount(), field["energy_delay_product"].amount()};
}

Usage read_usage(const JsonField& field) {
  return {.uuid = text_or_empty(field["uuid"]),
          .gpu_seconds = amount_or_zero(field["gpu_seconds"]),
          .held_seconds = amount_or_zero(field["held_seconds"]),
          .memory_bytes = count_or_zero(field["memory_bytes"]),
          .most_memory_bytes = count_or_zero(field["most_memory_bytes"]),
          .compute_limit = field["compute_limit"].maybe(&JsonField::amount),
          .memory_limit_bytes = field["memory_limit_bytes"].maybe(&JsonField::count)};
}

Share read_share(const JsonField& field) {
  return {field["mode"].maybe(read_mode).value_or(Mode::loop), count_or_zero(field["first_sm"]), field["sms"].count(),
          field["of_each_sm"].amount(), field["of_gpu"].amount()};
}

Outcome read_outcome(const JsonField& field) {
  return {field["step_us"].maybe(&JsonField::amount), read_mode(field["mechanism"]), text_or_empty(field["cause"])};
}

Requests read_requests(const JsonField& field) {
  return {field["count"].count(), field["p50_us"].amount(), field["p99_us"].amount(),
          field["target_us"].maybe(&JsonField::amount), text_or_empty(field["cause"])};
}

Stream read_stream(const JsonField& field, std::size_t gpus) {
  return {.id = field["id"].count(),
          .gpu = field["gpu"].maybe([gpus](const JsonField& gpu) { return read_index(gpu, gpus, "gpus"); }),
          .name = text_or_empty(field["name"]),
          .priority = field["priority"].maybe(&JsonField::integer).value_or(0),
          .launches = count_or_zero(field["launches"]),
          .progress = field["progress"].maybe(&JsonField::amount),
          .share = field["share"].maybe(read_share),
          .outcome = field["outcome"].maybe(read_outcome),
          .requests = field["requests"].maybe(read_requests),
          .yielded_us = field["yielded_us"].maybe(&JsonField::amount).value_or(0)};
}

Occupancy read_occupancy(const JsonField& field) {
  return {text_or_empty(field["source"]),       count_or_zero(field["blocks_per_sm"]),
          amount_or_zero(field["fraction"]),    text_or_empty(field["limited_by"]),
          count_or_zero(field["registers"]),    count_or_zero(field["shared_bytes"]),
          count_or_zero(field["block_threads"])};
}

Kernel read_kernel(const JsonField& field) {
  const auto read_seconds = [](const JsonField& seconds) { return read_by_mode(seconds, amount_or_zero); };
  return {.name = field["name"].text(),
          .reason = field["reason"].text(),
          .remedy = text_or_empty(field["remedy"]),
          .launches = read_by_mode(field["launches"], count_or_zero),
          .gpu_seconds = field["gpu_seconds"].maybe(read_seconds),
          .occupancy = field["occupancy"].maybe(read_occupancy),
          .share = field["share"].maybe(read_share),
          .streams = field["streams"].each(&JsonField::count)};
}

Span read_span(const JsonField& row, std::size_t kernels) {
  constexpr std::int64_t kGraph = -1;
  const JsonField kernel = row.item(1);
  return {row.item(0).count(),
          kernel.integer() == kGraph ? std::nullopt : std::optional(read_index(kernel, kernels, "kernels")),
          read_mode(row.item(2)),
          row.item(3).amount(),
          row.item(4).amount(),
          row.item(5).count(),
          row.item(row.item(6) ? 6 : 4).amount()};
}

ShareChange read_share_change(const JsonField& row) {
  return {row.item(0).count(), row.item(1).amount(), read_mode(row.item(2)),
          row.item(3).count(), row.item(4).count(),  row.item(5).amount()};
}

ProgressSample read_progress(const JsonField& row) {
  return {row.item(0).count(), row.item(1).amount(), row.item(2).amount()};
}

Range read_range(const JsonField& row) {
  return {row.item(0).count(), row.item(1).text(), row.item(2).amount(), row.item(3).amount()};
}

Decision read_decision(const JsonField& field) {
  return {field["us"].amount(), field["streams"].each(&JsonField::count), field["what"].text(),
          text_or_empty(field["why"])};
}

Dropped read_dropped(const JsonField& field) {
  return {count_or_zero(field["ranges"]), count_or_zero(field["decisions"]), count_or_zero(field["streams"])};
}

template <class Row>
std::vector<Row> in_order(std::vector<Row> rows, double Row::*time) {
  std::ranges::stable_sort(rows, {}, time);
  return rows;
}

Timeline read_timeline(const JsonField& field, std::size_t kernels) {
  const auto read_row = [kernels](const JsonField& row) { return read_span(row, kernels); };
  return {in_order(field["spans"].each(read_row), &Span::start_us),
          in_order(field["shares"].each(read_share_change), &ShareChange::start_us),
          in_order(field["progress"].each(read_progress), &ProgressSample::time_us),
          in_order(field["ranges"].each(read_range), &Range::start_us),
          in_order(field["decisions"].each(read_decision), &Decision::time_us),
          field["dropped"].maybe(read_dropped).value_or(Dropped{})};
}

Report read_report(const JsonField& root) {
  Report report;
  report.policy = text_or_empty(root["policy"]);
  report.process = root["process"].maybe(read_process);
  report.gpus = root["gpus"].each(read_gpu);
  report.energy = root["energy"].maybe(read_energy);
  report.usage = root["usage"].each(read_usage);
  report.streams = root["streams"].each([&](const JsonField& field) { return read_stream(field, report.gpus.size()); });
  report.kernels = root["kernels"].each(read_kernel);
  report.timeline =
      root["timeline"].maybe([&](const JsonField& field) { return read_timeline(field, report.kernels.size()); });
  return report;
}

// Before parsing: each level of a file that is all brackets would take a hundred bytes of memory.
bool is_nested_too_deeply(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if ((c == '[' || c == '{') && ++depth > kDeepestNesting) return true;
    if (c == ']' || c == '}') --depth;
  }
  return false;
}

/// An error follows the file's name.
Result<Report> parse(const std::string& text) {
  if (trimmed(text).empty()) return Error{"is empty"};
  if (!trimmed(text).starts_with('{')) return Error{"is not a libelastic report: it is not a JSON object"};
  if (is_nested_too_deeply(text)) return Error{"is not a libelastic report: it is nested too deeply"};
  try {
    const nlohmann::json document = nlohmann::json::parse(text);
    const JsonField root(document);
    if (!root["version"]) return Error{"is not a libelastic report: it has no version"};
    if (const std::uint64_t version = root["version"].count(); version != kVersion) {
      return Error{concat("has version ", version, ", and this elastic reads reports of version ", kVersion)};
    }
    if (!root["kernels"]) return Error{"is not a libelastic report: it has no kernels"};
    return read_report(root);
  } catch (const nlohmann::json::parse_error& error) {
    if (error.byte > text.size()) return Error{"is cut short"};
    const auto line = 1 + std::ranges::count(std::string_view(text).substr(0, error.byte - 1), '\n');
    return Error{concat("is not valid JSON, at line ", line)};
  } catch (const nlohmann::json::out_of_range&) {
    return Error{"is not a valid report: a number in it is too large"};
  } catch (const BadField& error) {
    return Error{concat("is not a valid report: ", error.what())};
  }
}

}  // namespace

Result<Report> read(const std::string& path) {
  const Result<std::string> bytes = read_whole_file(path, kLargestFile);
  if (!bytes) return bytes.error();
  const Result<std::string> text = to_utf8(*bytes);
  if (!text) return Error{concat(printable(path), " is not a libelastic report: ", text.error().message)};
  Result<Report> report = parse(*text);
  if (!report) return Error{concat(printable(path), ' ', report.error().message)};
  return report;
}

}  // namespace elastic::cli::report_file
