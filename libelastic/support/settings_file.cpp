#include "support/settings_file.h"

#define TOML_HEADER_ONLY 1
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 4
// Some of the parser's assertions are about its input, which it goes on to refuse.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <numeric>

#include "support/encoding.h"
#include "support/files.h"
#include "support/settings.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic {
namespace {

constexpr std::uint64_t kMaxFileBytes = 1 << 20;
constexpr std::size_t kMaxProblems = 20;
// The parser recurses once for each part of a dotted key.
constexpr std::size_t kMaxDotsInLine = 100;

/// toml++ up to 3.4.0 has undefined behaviour when it asks whether certain letters, such as U+00E9, are blanks; its
/// pull request 305 fixes that. So it is shown each character from U+00A1 to U+FFFF in private-use plane 16, whose
/// UTF-8 is F4 and then the same bits.
std::string to_private_plane(std::string_view text) {
  std::string moved;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto lead = static_cast<std::uint8_t>(text[at]);
    if (lead < 0xC2 || lead > 0xEF || text.substr(at, 2) == "\xC2\xA0") {
      moved += text[at];
    } else {
      moved += concat(lead < 0xE0 ? "\xF4\x80" : "\xF4", static_cast<char>(0x80 | (lead & 0x1F)));
    }
  }
  return moved;
}

std::string from_private_plane(std::string_view moved) {
  std::string text;
  for (std::size_t at = 0; at < moved.size(); ++at) {
    if (moved[at] != '\xF4' || at + 3 >= moved.size()) {
      text += moved[at];
      continue;
    }
    const bool had_two_bytes = moved[at + 1] == '\x80' && static_cast<std::uint8_t>(moved[at + 2]) < 0xA0;
    at += had_two_bytes ? 2 : 1;
    text += static_cast<char>((had_two_bytes ? 0xC0 : 0xE0) | (moved[at] & 0x1F));
  }
  return text;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t best = std::min({row[at] + 1, row[at - 1] + 1, diagonal + (letter == to[at - 1] ? 0 : 1)});
      diagonal = std::exchange(row[at], best);
    }
  }
  return row.back();
}

std::string_view nearest_key(std::string_view unknown, const std::vector<std::string_view>& keys) {
  std::string typed = lower_case(unknown.substr(0, 64));
  if (constexpr std::string_view kPrefix = "elastic_"; typed.starts_with(kPrefix)) typed.erase(0, kPrefix.size());
  return std::ranges::min(keys, {}, [&](std::string_view key) { return edit_distance(typed, key); });
}

std::optional<std::string> text_of(const toml::node& node) {
  if (const auto* text = node.as_string()) return from_private_plane(trimmed(text->get()));
  if (const auto* number = node.as_integer()) return concat(number->get());
  if (const auto* number = node.as_floating_point()) {
    std::array<char, 32> digits{};
    return std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), number->get()).ptr);
  }
  return std::nullopt;
}

/// Fills the options, and collects problems by line.
class SettingsReader {
 public:
  explicit SettingsReader(Options& options) : options_(options) {}

  void read(std::string_view text) {
    if (!check_nesting(text)) return;
    const toml::parse_result parsed = toml::parse(to_private_plane(text));
    if (!parsed) {
      problems_.emplace(parsed.error().source().begin.line, concat("not valid TOML: ", parsed.error().description()));
      return;
    }
    for (const auto& [key, value] : parsed.table()) read_option(key, value);
  }

  const std::multimap<std::size_t, std::string>& problems() const { return problems_; }

 private:
  bool check_nesting(std::string_view text) {
    std::size_t line = 1;
    std::size_t dots = 0;
    for (const char c : text) {
      if (c == '\n') {
        ++line;
        dots = 0;
      } else if (c == '.' && ++dots > kMaxDotsInLine) {
        problems_.emplace(line, concat("a line may hold at most ", kMaxDotsInLine, " dots"));
        return false;
      }
    }
    return true;
  }

  void read_option(const toml::key& key, const toml::node& value) {
    if (key.str() == "rules") return read_rules(value);
    std::vector<std::string_view> keys;
    for (const Setting& setting : settings()) {
      keys.push_back(setting.key);
      if (setting.key != key.str()) continue;
      // As in the environment, an empty value leaves the option unset.
      if (text_of(value) == "") return;
      return read_value(key, value, [&](std::string_view text) { return setting.apply(options_, text); });
    }
    keys.emplace_back("rules");
    refuse_key(key, keys);
  }

  void read_rules(const toml::node& value) {
    const toml::array* rules = value.as_array();
    if (rules == nullptr || !(rules->empty() || rules->is_array_of_tables())) {
      return complain(value.source(), "each rule must start with [[rules]]");
    }
    for (const toml::node& rule : *rules) read_rule(*rule.as_table());
  }

  void read_rule(const toml::table& table) {
    const std::size_t problems_before = problems_.size();
    Rule rule;
    for (const auto& [key, value] : table) {
      if (const auto known = std::ranges::find(rule_keys(), key.str(), &RuleKey::key); known != rule_keys().end()) {
        read_value(key, value, [&](std::string_view text) { return known->apply(rule, text); });
      } else if (std::ranges::count(settings(), key.str(), &Setting::key) != 0) {
        complain(key.source(), concat(key.str(), " must come before the first [[rules]]"));
      } else {
        std::vector<std::string_view> keys;
        for (const RuleKey& each : rule_keys()) keys.push_back(each.key);
        refuse_key(key, keys);
      }
    }
    if (problems_.size() != problems_before) return;
    if (const Result<> checked = check_rule(rule); !checked) return complain(table.source(), checked.error().message);
    options_.rules.push_back(std::move(rule));
  }

  template <class Apply>
  void read_value(const toml::key& key, const toml::node& value, Apply apply) {
    const auto text = text_of(value);
    if (!text) return complain(key.source(), concat(key.str(), " must be text in quotes or a number"));
    if (const Result<> applied = apply(*text); !applied) {
      complain(key.source(), concat(key.str(), ' ', applied.error().message, ", not ", in_quotes(*text)));
    }
  }

  void refuse_key(const toml::key& key, const std::vector<std::string_view>& keys) {
    complain(key.source(), concat("unknown key ", in_quotes(key.str()), "; the nearest valid key is ",
                                  in_quotes(nearest_key(key.str(), keys))));
  }

  void complain(const toml::source_region& where, std::string problem) {
    problems_.emplace(where.begin.line, std::move(problem));
  }

  Options& options_;
  std::multimap<std::size_t, std::string> problems_;
};

}  // namespace

void apply_settings_file(const std::string& path, LoadedOptions& loaded) {
  // Until it has been read.
  loaded.may_lack_limit = true;
  const auto contents = read_whole_file(path, kMaxFileBytes);
  if (!contents) return loaded.problems.push_back(concat(kConfigVariable, ": ", contents.error().message));
  const auto text = to_utf8(*contents);
  if (!text) return loaded.problems.push_back(printable(concat(path, ", ", text.error().message)));
  SettingsReader reader(loaded.options);
  reader.read(*text);
  loaded.may_lack_limit = !reader.problems().empty() && lower_case(*text).find("limit") != std::string::npos;
  for (const auto& [line, problem] : reader.problems()) {
    if (loaded.problems.size() == kMaxProblems) break;
    loaded.problems.push_back(printable(concat(path, ", line ", line, ": ", from_private_plane(problem))));
  }
}

}  // namespace elastic
