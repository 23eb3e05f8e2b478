#include "support/settings.h"

#include <unistd.h>

#include <array>

#include "support/files.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic {
namespace {

constexpr std::array<std::string_view, 4> kPolicyNames = {"auto", "off", "equal", "fixed"};
constexpr std::array<std::string_view, 6> kLevelNames = {"trace", "debug", "info", "warn", "error", "off"};
constexpr std::array kRuleModeNames = {name_of(Mode::native), name_of(Mode::loop), name_of(Mode::slice)};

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

Result<> set_report(Options& options, std::string_view value) {
  std::string path;
  while (!value.empty()) {
    const bool is_pid = value.starts_with("%p");
    path += is_pid ? concat(::getpid()) : concat(value.front());
    value.remove_prefix(is_pid || value.starts_with("%%") ? 2 : 1);
  }
  return set_path(options.report, path);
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

constexpr std::array<Setting, 9> kSettings = {{
    {"policy", "How streams get their shares",
     [](Options& options, std::string_view value) {
       return set_choice(options.policy, value, kPolicyNames, Policy::automatic);
     }},
    {"workers", "With `fixed`: physical blocks per launch or slice",
     [](Options& options, std::string_view value) { return set_number(options.workers, value, 0, INT32_MAX); }},
    {"mode", "The only elastic mode to use",
     [](Options& options, std::string_view value) {
       return set_choice(options.mode, value, std::span(kRuleModeNames).subspan(1), Mode::loop);
     }},
    {"block_threads", "With `fixed`: physical threads per block, for kernels that can be resized",
     [](Options& options, std::string_view value) { return set_number(options.block_threads, value, 1, 1024); }},
    {"slice_us", "How long one slice should run, in microseconds",
     [](Options& options, std::string_view value) { return set_number(options.slice_us, value, 1, 10'000'000); }},
    {"report", "A JSON file to write at exit", set_report},
    {"log", "The least level of message that goes to stderr", set_log},
    {"cache_dir", "Where compiled kernels are kept",
     [](Options& options, std::string_view value) { return set_path(options.cache_dir, value); }},
    {"cache_mb", "The size limit of the cache, in MiB", set_cache_size},
}};

}  // namespace

std::string_view name_of(Policy policy) { return kPolicyNames[static_cast<std::size_t>(policy)]; }

std::string Setting::variable() const { return "ELASTIC_" + upper_case(key); }

std::span<const Setting> settings() { return kSettings; }

Result<> set_rule_mode(Rule& rule, std::string_view value) {
  return set_choice(rule.mode, value, kRuleModeNames, Mode::native);
}

}  // namespace elastic
