#include "image/assembler_options.h"

#include <algorithm>
#include <array>

#include "support/text.h"
#include "support/user_text.h"

namespace elastic::image {
namespace {

struct KeptOption {
  std::string_view name;
  std::string_view short_name;
  bool takes_value = true;
};

constexpr std::array<KeptOption, 10> kKeptOptions = {{
    // Whether a multiplication and an addition round once or twice.
    {"fmad", "fmad"},
    {"opt-level", "O"},
    {"Ofast-compile", "Ofc"},
    // When other blocks' writes become visible.
    {"def-load-cache", "dlcm"},
    {"def-store-cache", "dscm"},
    {"force-load-cache", "flcm"},
    {"force-store-cache", "fscm"},
    {"legacy-bar-warp-wide-behavior", "legacy-bar-warp-wide-behavior", false},
    {"optimize-float-atomics", "opt-fp-atomics", false},
    // Whether a large block fits.
    {"maxrregcount", "maxrregcount"},
}};

/// Splits "-O1" and "--fmad=false" alike into a name and a value.
std::vector<std::string_view> words_of(std::string_view recorded) {
  std::vector<std::string_view> words;
  for (const std::string_view word : split(recorded, " \t=\"")) {
    if (word.starts_with("-O") && whole_number(word.substr(2))) {
      words.insert(words.end(), {word.substr(0, 2), word.substr(2)});
    } else {
      words.push_back(word);
    }
  }
  return words;
}

}  // namespace

std::vector<std::string> options_that_matter(std::string_view recorded) {
  const std::vector<std::string_view> words = words_of(recorded);
  std::array<std::string, kKeptOptions.size()> last_given;
  bool debug = false;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!words[at].starts_with('-')) continue;
    const std::string_view name = words[at].substr(words[at].starts_with("--") ? 2 : 1);
    debug = debug || name == "g" || name == "device-debug";
    for (std::size_t index = 0; index < kKeptOptions.size(); ++index) {
      const KeptOption& option = kKeptOptions[index];
      if (name != option.name && name != option.short_name) continue;
      if (!option.takes_value) last_given[index] = concat("--", option.name);
      if (option.takes_value && at + 1 < words.size()) last_given[index] = concat("--", option.name, '=', words[++at]);
    }
  }

  std::vector<std::string> options;
  for (std::string& option : last_given) {
    const bool sets_effort = option.starts_with("--opt-level") || option.starts_with("--Ofast-compile");
    if (!option.empty() && !(debug && sets_effort)) options.push_back(std::move(option));
  }
  // Debug code is not optimised, so nothing in it is fused. The rewritten kernel needs no debug information.
  if (debug) options.emplace_back("--opt-level=0");
  return options;
}

}  // namespace elastic::image
