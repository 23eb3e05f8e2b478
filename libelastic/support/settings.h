#pragma once

#include <span>
#include <string>
#include <string_view>

#include "support/options.h"
#include "support/result.h"

namespace elastic {

/// The kind of a setting's value. A choice's error lists the words.
enum class Takes : std::uint8_t { choice, number, part, size, name, file, folder };

/// One option, as the environment, the settings file and the manual know it.
struct Setting {
  std::string_view key;  ///< As in the settings file.
  Takes takes;
  std::string_view meaning;
  /// Takes a value without surrounding blanks. An error says what was expected, as in "must be loop or slice".
  Result<> (*apply)(Options& options, std::string_view value);

  /// ELASTIC_POLICY for `policy`.
  std::string variable() const;
};

std::span<const Setting> settings();

/// The variable that names the settings file, which is the only one with no key in that file.
inline constexpr const char* kConfigVariable = "ELASTIC_CONFIG";

/// One key of a rule. `apply` is as for a Setting.
struct RuleKey {
  std::string_view key;
  Result<> (*apply)(Rule& rule, std::string_view value);
};

std::span<const RuleKey> rule_keys();

/// Whether a rule's keys go together.
Result<> check_rule(const Rule& rule);

}  // namespace elastic
