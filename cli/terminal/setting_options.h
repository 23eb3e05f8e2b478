#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "support/options.h"
#include "terminal/command.h"

namespace elastic::cli {

/// Adds --config, and an option for each of the library's settings with these keys, or for all. Each sets its variable
/// in this process, so that it holds for children too.
void add_setting_options(std::vector<Option>& options, std::initializer_list<std::string_view> keys = {});

/// The settings as the library will read them, or the first that is wrong.
Result<Options> current_settings();

/// From the present working folder, which a program may leave. "~/" is left to the library.
std::string absolute_path(const std::string& path);

/// The name of a report at this path: one in which no '%' stands for a number.
std::string as_report_name(std::string_view path);
/// As `absolute_path`.
std::string absolute_report_name(const std::string& name);

}  // namespace elastic::cli
