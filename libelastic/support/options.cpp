#include "support/options.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "support/settings.h"
#include "support/settings_file.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic {
namespace {

std::string default_cache_dir() {
  if (const std::string cache = environment("XDG_CACHE_HOME"); cache.starts_with('/')) return cache + "/libelastic";
  if (const std::string home = environment("HOME"); home.starts_with('/')) return home + "/.cache/libelastic";
  return "";
}

void apply_environment(LoadedOptions& loaded) {
  for (const Setting& setting : settings()) {
    const std::string value = environment(setting.variable().c_str());
    if (value.empty()) continue;
    if (const Result<> applied = setting.apply(loaded.options, value); !applied) {
      loaded.problems.push_back(concat(setting.variable(), ' ', applied.error().message, ", not ", in_quotes(value)));
      loaded.may_lack_limit |= setting.key.ends_with("limit");
    }
  }
}

}  // namespace

LoadedOptions load_options() {
  LoadedOptions loaded;
  loaded.options.cache_dir = default_cache_dir();
  loaded.options.status_dir = concat("/dev/shm/libelastic-", ::geteuid());
  if (const std::string path = environment(kConfigVariable); !path.empty()) apply_settings_file(path, loaded);
  apply_environment(loaded);
  if (std::ranges::count_if(loaded.options.rules, [](const Rule& rule) { return !rule.range.empty(); }) >
      std::int64_t{kMostRangeRules})
    loaded.problems.push_back(concat("the settings file has more than ", kMostRangeRules, " rules with a range"));
  if (!loaded.problems.empty()) loaded.options.policy = Policy::off;
  return loaded;
}

bool may_keep_accounts() {
  constexpr std::array kVariables = {"ELASTIC_COMPUTE_LIMIT", "ELASTIC_MEMORY_LIMIT", "ELASTIC_JOB", kConfigVariable};
  return std::ranges::any_of(kVariables, [](const char* name) { return ::secure_getenv(name) != nullptr; });
}

std::optional<Mode> mode_asked_for(const Options& options, const std::string& kernel) {
  const std::optional<Mode> ruled = mode_for(options.rules, kernel);
  return ruled ? ruled : options.mode;
}

}  // namespace elastic
