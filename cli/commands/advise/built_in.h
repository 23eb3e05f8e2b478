#pragma once

#include <map>
#include <string_view>

// The files of bench/dataset/measurements, as text.
namespace elastic::cli {

/// By the name of their folder.
std::map<std::string_view, std::string_view> built_in_devices();

/// Empty if there was none.
extern const char* const kBuiltInModel;

}  // namespace elastic::cli
