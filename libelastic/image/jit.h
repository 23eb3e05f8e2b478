#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "image/image.h"

// What becomes of PTX that is assembled while the program runs.
namespace elastic::image {

/// A command line for the assembler. Nothing stands for settings that we cannot repeat, such as link-time optimisation.
using JitOptions = std::optional<std::string>;

JitOptions options_of_nvjitlink(std::span<const char* const> options);

/// The image as a JIT with these options sees it. It is closed if they cannot be honoured.
Image assembled_with(Image image, const JitOptions& options);

/// The source of a cubin that NVRTC made.
PtxSource source_of_nvrtc(std::string_view ptx, std::span<const char* const> options, std::string_view cubin);

/// The sources of a cubin that a linker made. Inputs without PTX are left out, which closes the kernels that need them.
std::vector<PtxSource> sources_of_link(const std::vector<Image>& inputs, std::string_view cubin);

}  // namespace elastic::image
