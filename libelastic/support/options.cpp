#include "support/options.h"

#include <cxxabi.h>
#include <fnmatch.h>

#include <cstdlib>
#include <memory>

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
    }
  }
}

std::string demangled(const std::string& name) {
  // Plain names such as "f" would be read as types.
  if (!name.starts_with("_Z")) return "";
  const auto release = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(release)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr));
  return text ? text.get() : "";
}

std::string_view without_last_brackets(std::string_view name, char open, char close) {
  if (!name.ends_with(close)) return name;
  std::size_t depth = 0;
  for (std::size_t at = name.size(); at-- > 0;) {
    if (name[at] == close) ++depth;
    if (name[at] == open && --depth == 0) return name.substr(0, at);
  }
  return name;
}

/// Such as "_Z4fillIfEvPT_", "void fill<float>(float*)", "fill<float>" and "fill".
std::vector<std::string> spellings_of(const std::string& kernel) {
  const std::string signature = demangled(kernel);
  if (signature.empty()) return {kernel};
  std::string_view name = without_last_brackets(signature, '(', ')');
  if (constexpr std::string_view kResult = "void "; name.starts_with(kResult)) name.remove_prefix(kResult.size());
  return {kernel, signature, std::string(name), std::string(without_last_brackets(name, '<', '>'))};
}

}  // namespace

LoadedOptions load_options() {
  LoadedOptions loaded;
  loaded.options.cache_dir = default_cache_dir();
  if (const std::string path = environment(kConfigVariable); !path.empty()) apply_settings_file(path, loaded);
  apply_environment(loaded);
  if (!loaded.problems.empty()) loaded.options.policy = Policy::off;
  return loaded;
}

std::optional<Mode> mode_asked_for(const Options& options, const std::string& kernel) {
  if (options.rules.empty()) return options.mode;
  const std::vector<std::string> spellings = spellings_of(kernel);
  for (const Rule& rule : options.rules) {
    for (const std::string& spelling : spellings) {
      if (rule.pattern == spelling || ::fnmatch(rule.pattern.c_str(), spelling.c_str(), 0) == 0) return rule.mode;
    }
  }
  return options.mode;
}

}  // namespace elastic
