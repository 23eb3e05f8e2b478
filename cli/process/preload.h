#pragma once

#include <string>
#include <string_view>

#include "process/supervisor.h"
#include "support/result.h"

namespace elastic::cli {

inline constexpr std::string_view kLibraryName = "libelastic.so";

/// This program's own file.
std::string own_path();

/// A library that belongs to this program.
Result<std::string> find_library(std::string_view name = kLibraryName);

/// What a program's environment needs for this value of LD_PRELOAD.
Variables for_preloaded_run(const std::string& preload);

/// The present LD_PRELOAD without any libelastic.
std::string native_preload();

/// The same, followed by our library: sanitizers must come first.
Result<std::string> elastic_preload(std::string_view name = kLibraryName);

/// Variables that take every setting away.
Variables without_settings();

/// Variables for a run that is to be native. A client of MPS still gets `preload`, with the policy off, so that a
/// signal does not end it with work on the GPU.
Variables for_native_run(const std::string& preload, bool is_under_mps);

}  // namespace elastic::cli
