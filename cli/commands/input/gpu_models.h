#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "driver/gpu.h"

namespace elastic::cli {

/// The limits of one SM, without asking a driver. Empty for an architecture that we do not know.
std::optional<driver::Gpu> gpu_of(std::uint32_t architecture);

/// 90 for "sm_90", "sm_90a", "90" or "H100".
std::optional<std::uint32_t> architecture_named(std::string_view name);

}  // namespace elastic::cli
