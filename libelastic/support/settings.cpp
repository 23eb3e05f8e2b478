#include "support/settings.h"

#include <unistd.h>

#include <array>
#include <cmath>

#include "support/files.h"
#include "support/process.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic {
namespace {

constexpr std::array<std::string_view, 3> kPlansNames = {"learn", "frozen", "fresh"};
constexpr std::array<std::string_view, 2> kClassNames = {"throughput", "latency"};
constexpr std::array<std::string_view, 2> kSearchNames = {"full", "staged"};
constexpr std::array<std::string_view, 2> kSwitchNames = {"off", "on"};
constexpr std::array<std::string_view, 6> kLevelNames = {"trace", "debug", "info", "warn", "error", "off"};

/// `names` spell the values from `first` on.
template <class Field, class Enum>
Result<> set_choice(Field& field, std::string_view value, std::span<const std::string_view> names, Enum first) {
  const std::string wanted = lower_case(value);
  std::string expected = "must be ";
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] == wanted) {
      field = static_cast<Enum>(static_cast<std::size_t>(first) + index);
      return {};
    }
    if (index > 0) expected += index + 1 < names.size() ? ", " : " or ";
    expected += names[index];
  }
  return Error{expected};
}

Result<> set_number(std::uint32_t& field, std::string_view value, std::uint32_t least, std::uint32_t most) {
  const auto number = whole_number(value.starts_with('+') ? value.substr(1) : value);
  if (!number || *number < least || *number > most) {
    return Error{concat("must be a whole number from ", least, " to ", most)};
  }
  field = static_cast<std::uint32_t>(*number);
  return {};
}

template <class Field>
Result<> set_amount(Field& field, std::string_view value, double least, double most, const char* problem) {
  const std::optional<double> amount = decimal_number(value);
  if (!(amount >= least && amount <= most)) return Error{problem};
  field = *amount;  // NOLINT(bugprone-optional-value-conversion): only some fields are optional.
  return {};
}

Result<> set_weight(auto& field, std::string_view value) {
  return set_amount(field, value, kLeastWeight, kMostWeight, "must be a number from 0.01 to 100");
}

Result<> set_latency(auto& field, std::string_view value) {
  return set_amount(field, value, kLeastLatencyMs, kMostLatencyMs, "must be milliseconds, from 0.01 to 60000");
}

/// Paths are made absolute at once, because programs change their working folder.
Result<> set_path(std::string& field, std::string_view value) {
  if (value.find('\0') != std::string_view::npos) return Error{"must be a path"};
  if (value.starts_with('/')) {
    field = value;
    return {};
  }
  const bool from_home = value.starts_with("~/");
  const std::string base = from_home ? environment("HOME") : real_path(".");
  if (base.empty()) {
    return Error{concat("must be an absolute path while ", from_home ? "HOME is unset" : "the working folder is gone")};
  }
  field = concat(base, base.ends_with('/') ? "" : "/", value.substr(from_home ? 2 : 0));
  return {};
}

template <auto kField, const auto& kNames, auto kFirst>
Result<> choice(Options& options, std::string_view value) {
  return set_choice(options.*kField, value, kNames, kFirst);
}

template <std::uint32_t Options::*kField, std::uint32_t kLeast, std::uint32_t kMost>
Result<> number(Options& options, std::string_view value) {
  return set_number(options.*kField, value, kLeast, kMost);
}

/// For a file that each process writes.
template <std::string Options::*kField>
Result<> set_own_path(Options& options, std::string_view value) {
  std::string path;
  while (!value.empty()) {
    const bool is_pid = value.starts_with("%p");
    const bool is_rank = value.starts_with("%r");
    if (is_pid || is_rank) {
      path += concat(is_pid ? ::getpid() : mpi_rank().value_or(0));
    } else {
      path += value.front();
    }
    value.remove_prefix(is_pid || is_rank || value.starts_with("%%") ? 2 : 1);
  }
  return set_path(options.*kField, path);
}

Result<> set_log(Options& options, std::string_view value) {
  // The log itself prints this level as "warning".
  return set_choice(options.log, lower_case(value) == "warning" ? "warn" : value, kLevelNames, log::Level::trace);
}

Result<> set_cache_size(Options& options, std::string_view value) {
  std::uint32_t megabytes = 0;
  auto result = set_number(megabytes, value, 0, 1U << 20);
  if (result) options.cache_bytes = std::uint64_t{megabytes} << 20;
  return result;
}

/// As "0.25" or "25%".
std::optional<double> part_in(std::string_view value) {
  const bool is_percentage = value.ends_with('%');
  const auto number = decimal_number(is_percentage ? trimmed(value.substr(0, value.size() - 1)) : value);
  return number && is_percentage ? *number / 100 : number;
}

template <class Field>
Result<> set_part(Field& field, std::string_view value) {
  const std::optional<double> part = part_in(value);
  if (!(part >= 0.01 && part <= 1)) return Error{R"(must be from 0.01 to 1, or from "1%" to "100%")"};
  field = *part;  // NOLINT(bugprone-optional-value-conversion): only some fields are optional.
  return {};
}

/// As in Slurm and Docker, "M" is 1024 times 1024, and so is "Mi" or "MiB". "MB" is a million.
std::optional<double> bytes_in(std::string_view value) {
  const std::size_t digits = std::min(value.size(), value.find_first_not_of("0123456789."));
  const std::optional<double> number = decimal_number(value.substr(0, digits));
  const std::string unit = lower_case(trimmed(value.substr(digits)));
  if (!number || unit.empty() || unit == "b") return number;
  const std::size_t power = std::string_view("kmgt").find(unit.front());
  const std::string_view rest = std::string_view(unit).substr(1);
  if (power == std::string_view::npos || !(rest.empty() || rest == "i" || rest == "ib" || rest == "b")) return {};
  return *number * std::pow(rest == "b" ? 1000 : 1024, power + 1);
}

Result<> set_memory_limit(Options& options, std::string_view value) {
  constexpr double kLeastBytes = 1 << 20;
  constexpr double kMostBytes = 1e15;
  if (const std::optional<double> part = part_in(value);
      part > 0 && (part < 1 || (part == 1 && value.ends_with('%')))) {
    options.limits = {options.limits.compute, Limits::kNoBytes, *part};
  } else if (const std::optional<double> bytes = bytes_in(value); bytes >= kLeastBytes && bytes <= kMostBytes) {
    options.limits = {options.limits.compute, static_cast<std::uint64_t>(*bytes)};
  } else {
    return Error{R"(must be a size of 1MiB or more, such as "10GiB" or "512M", or a part such as "25%")"};
  }
  return {};
}

Result<> set_job(Options& options, std::string_view value) {
  constexpr std::size_t kMostBytes = 255;
  if (value.size() > kMostBytes) return Error{concat("must be a name of at most ", kMostBytes, " bytes")};
  options.job = value;
  return {};
}

constexpr std::array<Setting, 25> kSettings = {{
    {"policy", Takes::choice, "How streams get their shares",
     choice<&Options::policy, kPolicyNames, Policy::automatic>},
    {"plans", Takes::choice, "What `auto` does with the plans of earlier runs",
     choice<&Options::plans, kPlansNames, Plans::learn>},
    {"search", Takes::choice, "Whether `auto` settles on a quick plan before its full search",
     choice<&Options::starts_quickly, kSearchNames, false>},
    {"cupti", Takes::choice, "Whether kernels may be profiled with CUPTI",
     choice<&Options::cupti, kSwitchNames, false>},
    {"pm_sampling", Takes::choice, "Whether the GPU's performance counters may be read",
     choice<&Options::pm_sampling, kSwitchNames, false>},
    {"weight", Takes::number, "This process's weight against others on its GPU",
     [](Options& options, std::string_view value) { return set_weight(options.weight, value); }},
    {"class", Takes::choice, "Whether other processes leave this one room",
     choice<&Options::latency_class, kClassNames, LatencyClass::throughput>},
    {"latency_ms", Takes::number,
     "The p99 that requests need, in milliseconds; other work pauses only as far as that takes",
     [](Options& options, std::string_view value) { return set_latency(options.latency_ms, value); }},
    {"compute_limit", Takes::part, "The most of each GPU's time that the process or its job may use",
     [](Options& options, std::string_view value) { return set_part(options.limits.compute, value); }},
    {"memory_limit", Takes::size, "The most of each GPU's memory that the process or its job may allocate",
     set_memory_limit},
    {"job", Takes::name, "A name for the processes that have the limits in common, and for their usage", set_job},
    {"workers", Takes::number, "With `fixed`: physical blocks per launch or slice",
     number<&Options::workers, 0, INT32_MAX>},
    {"mode", Takes::choice, "The only elastic mode to use",
     [](Options& options, std::string_view value) {
       return set_choice(options.mode, value, std::span(kModeNames).subspan(1), kModes[1]);
     }},
    {"route", Takes::choice, "The only code to make elastic kernels from",
     [](Options& options, std::string_view value) {
       return set_choice(options.route, value, std::span(kRouteNames).subspan(1), Route::ptx);
     }},
    {"block_threads", Takes::number, "With `fixed`: physical threads per block, for kernels that can be resized",
     number<&Options::block_threads, 1, 1024>},
    {"slice_us", Takes::number, "How long one slice should run, in microseconds",
     number<&Options::slice_us, 1, 10'000'000>},
    {"copy_mb", Takes::number, "The pieces in which large copies go while another stream makes small ones, in MiB",
     number<&Options::copy_mb, 0, 1024>},
    {"report", Takes::file, "A JSON file to write every two seconds and at exit", set_own_path<&Options::report>},
    {"record", Takes::file, "A file for all that the planner sees and decides, for `elastic replay`",
     set_own_path<&Options::record>},
    {"timeline", Takes::choice, "Whether the report times kernels and has a timeline",
     choice<&Options::timeline, kSwitchNames, false>},
    {"status_dir", Takes::folder, "Where running processes meet, and leave their figures for `elastic top`",
     [](Options& options, std::string_view value) { return set_path(options.status_dir, value); }},
    {"log", Takes::choice, "The least level of message that goes to stderr", set_log},
    {"cache_dir", Takes::folder, "Where compiled kernels are kept",
     [](Options& options, std::string_view value) { return set_path(options.cache_dir, value); }},
    {"cache_mb", Takes::number, "The size limit of the cache, in MiB", set_cache_size},
    {"site_cache_dir", Takes::folder, "Where a site has prepared compiled kernels for all its users",
     [](Options& options, std::string_view value) { return set_path(options.site_cache_dir, value); }},
}};

template <std::string Rule::*kField>
Result<> set_pattern(Rule& rule, std::string_view value) {
  rule.*kField = value;
  return value.empty() ? Result<>(Error{"must be a name or a pattern"}) : Result<>();
}

Result<> set_stream(Rule& rule, std::string_view value) {
  rule.stream = whole_number(value);
  return rule.stream ? Result<>() : Result<>(Error{"must be a stream's id, as the report gives it"});
}

constexpr std::array<RuleKey, 8> kRuleKeys = {{
    {"kernel", set_pattern<&Rule::pattern>},
    {"stream", set_stream},
    {"stream_name", set_pattern<&Rule::stream_name>},
    {"range", set_pattern<&Rule::range>},
    {"mode", [](Rule& rule, std::string_view value) { return set_choice(rule.mode, value, kModeNames, Mode::native); }},
    {"weight", [](Rule& rule, std::string_view value) { return set_weight(rule.weight, value); }},
    {"cap", [](Rule& rule, std::string_view value) { return set_part(rule.cap, value); }},
    {"latency_ms", [](Rule& rule, std::string_view value) { return set_latency(rule.latency_ms, value); }},
}};

}  // namespace

std::string Setting::variable() const { return "ELASTIC_" + upper_case(key); }

std::span<const Setting> settings() { return kSettings; }

std::span<const RuleKey> rule_keys() { return kRuleKeys; }

Result<> check_rule(const Rule& rule) {
  const bool selects_streams = rule.stream || !rule.stream_name.empty() || !rule.range.empty();
  if (rule.pattern.empty() && !selects_streams)
    return Error{"a rule needs a kernel or a stream, or a stream_name or a range"};
  if (!rule.mode && !rule.weight && !rule.cap && !rule.latency_ms)
    return Error{"a rule needs a mode, a weight or a cap, or a latency_ms"};
  if (rule.latency_ms && !(rule.pattern.empty() && rule.range.empty()))
    return Error{"a latency_ms holds for a whole stream, so its rule cannot name a kernel or a range"};
  if (rule.mode && selects_streams)
    return Error{"a mode holds for a kernel in every stream, so its rule cannot name one"};
  return {};
}

}  // namespace elastic
