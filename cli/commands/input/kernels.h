#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "prepare/compiler.h"
#include "prepare/source.h"
#include "support/result.h"
#include "terminal/command.h"

namespace elastic::cli {

struct Input {
  std::string path;
  std::optional<std::uint32_t> architecture;  ///< 90 for sm_90. Without one, each image's highest.
  std::optional<Route> route;
};

Option file_argument(Input& input);
Option architecture_option(Input& input, std::string_view by_default = "the highest that the code was built for");
Option shared_option(unsigned& bytes);

/// A kernel of the input. A closed one has a source too, whose eligibility says so.
struct Kernel {
  const std::string& name;
  std::uint32_t architecture;
  const image::Image& image;
  prepare::Source& source;
  std::optional<image::Usage> usage;  ///< Of the program's own code on that architecture.
};

enum class Next : std::uint8_t { go_on, stop };

/// Visits the kernels of each image in turn, so a name may come more than once. Fails if the file cannot be read, or if
/// an image's PTX cannot and no machine code says which kernels it has. With an assembler, kernels that
/// come as PTX alone have a usage too.
Result<> for_each_kernel(const Input& input, const std::function<Next(const Kernel&)>& visit,
                         prepare::Compiler* assembler = nullptr);
/// The same with the input's images, which a pipe gives only once.
Result<> for_each_kernel(const Input& input, std::span<const image::Image> images,
                         const std::function<Next(const Kernel&)>& visit, prepare::Compiler* assembler = nullptr);

}  // namespace elastic::cli
