#pragma once

#include <string>

#include "support/options.h"

namespace elastic {

/// Applies a TOML settings file. Each problem names the file and the line.
void apply_settings_file(const std::string& path, LoadedOptions& loaded);

}  // namespace elastic
