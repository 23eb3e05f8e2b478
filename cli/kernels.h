#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "command.h"
#include "prepare/source.h"
#include "support/result.h"

namespace elastic::cli {

struct Input {
  std::string path;
  std::optional<std::uint32_t> architecture;  ///< 90 for sm_90. Without one, each image's highest.
};

Option file_argument(Input& input);
Option architecture_option(
    Input& input, std::string help = "The GPU, such as sm_90; by default the highest that the code was built for");

/// A kernel of the input. A closed one has a source too, whose verdict says so.
struct Kernel {
  const std::string& name;
  std::uint32_t architecture;
  prepare::Source& source;
};

enum class Next : std::uint8_t { go_on, stop };

/// Visits the kernels of each image in turn, so a name may come more than once. Fails if the file cannot be read, or if
/// an image's PTX cannot and no machine code says which kernels it has.
Result<> for_each_kernel(const Input& input, const std::function<Next(const Kernel&)>& visit);

}  // namespace elastic::cli
