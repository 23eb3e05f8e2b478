#pragma once

#include <cstdint>
#include <optional>

#include "sass/architecture.h"
#include "sass/cubin.h"

namespace elastic::sass {

std::uint32_t count_parameters(const Kernel& kernel);

/// Where a device::LaunchRecord would follow the kernel's parameters, from their start. Nothing if it would not fit.
std::optional<std::uint32_t> record_offset_of(const Architecture& architecture, const Kernel& kernel);

void add_record(const Architecture& architecture, Kernel& kernel, std::uint32_t offset);

}  // namespace elastic::sass
