#pragma once

#include <span>
#include <string>
#include <string_view>

#include "support/options.h"
#include "support/result.h"

namespace elastic {

/// One option, as the environment, the settings file and the manual know it.
struct Setting {
  std::string_view key;  ///< As in the settings file.
  std::string_view meaning;
  /// Takes a value without surrounding blanks. An error says what was expected, as in "must be loop or slice".
  Result<> (*apply)(Options& options, std::string_view value);

  /// ELASTIC_POLICY for `policy`.
  std::string variable() const;
};

std::span<const Setting> settings();

/// The variable that names the settings file, which is the only one with no key in that file.
inline constexpr const char* kConfigVariable = "ELASTIC_CONFIG";

/// Reads the mode of a rule.
Result<> set_rule_mode(Rule& rule, std::string_view value);

}  // namespace elastic
