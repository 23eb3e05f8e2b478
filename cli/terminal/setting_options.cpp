#include "terminal/setting_options.h"

#include <algorithm>
#include <cstdlib>

#include "support/files.h"
#include "support/settings.h"
#include "support/text.h"
#include "support/user_text.h"

namespace elastic::cli {
namespace {

bool is_absolute(std::string_view path) { return path.starts_with('/') || path.starts_with("~/"); }

Result<> check(const Setting& setting, std::string_view value) {
  Options scratch;
  return setting.apply(scratch, value);
}

const char* placeholder_for(Takes takes) {
  switch (takes) {
    case Takes::number: return "N";
    case Takes::part: return "PART";
    case Takes::size: return "SIZE";
    case Takes::file: return "FILE";
    case Takes::folder: return "DIR";
    case Takes::choice:
    case Takes::name: break;
  }
  return "NAME";
}

Option option_for(const Setting& setting) {
  Option option{concat("--", setting.key), placeholder_for(setting.takes), std::string(setting.meaning)};
  std::ranges::replace(option.name, '_', '-');
  if (setting.takes == Takes::choice) {
    const std::string refusal = check(setting, "/").error().message;
    for (const std::string_view word : split(refusal, " ,")) {
      if (check(setting, word)) option.choices.emplace_back(word);
    }
  }
  const bool is_path = setting.takes == Takes::file || setting.takes == Takes::folder;
  option.take = [&setting, is_path](const std::string& given) -> Result<> {
    const std::string value(trimmed(given));
    if (value.empty()) return Error{"must not be blank"};
    if (auto checked = check(setting, value); !checked) return checked;
    const auto absolute = setting.key == "report" ? absolute_report_name : absolute_path;
    ::setenv(setting.variable().c_str(), (is_path ? absolute(value) : value).c_str(), 1);
    return {};
  };
  return option;
}

}  // namespace

void add_setting_options(std::vector<Option>& options, std::initializer_list<std::string_view> keys) {
  options.push_back({"--config", "FILE", "A settings file", [](const std::string& path) -> Result<> {
                       ::setenv(kConfigVariable, absolute_path(path).c_str(), 1);
                       return {};
                     }});
  for (const Setting& setting : settings()) {
    if (keys.size() == 0 || std::ranges::count(keys, setting.key) != 0) options.push_back(option_for(setting));
  }
}

Result<Options> current_settings() {
  LoadedOptions loaded = load_options();
  if (!loaded.problems.empty()) return Error{loaded.problems.front()};
  return std::move(loaded.options);
}

std::string absolute_path(const std::string& path) {
  return is_absolute(path) ? path : concat(real_path("."), '/', path);
}

std::string as_report_name(std::string_view path) {
  std::string name;
  for (const char c : path) name.append(c == '%' ? 2 : 1, c);
  return name;
}

std::string absolute_report_name(const std::string& name) {
  return is_absolute(name) ? name : concat(as_report_name(real_path(".")), '/', name);
}

}  // namespace elastic::cli
