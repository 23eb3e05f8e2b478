#pragma once

#include <string>

#include "support/result.h"

namespace elastic::cli {

/// This program's own file.
std::string own_path();

/// The library that belongs to this program.
Result<std::string> find_library();

/// The present LD_PRELOAD without any libelastic.
std::string native_preload();

/// The same, followed by our library: sanitizers must come first.
Result<std::string> elastic_preload();

}  // namespace elastic::cli
