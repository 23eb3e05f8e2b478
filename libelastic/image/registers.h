#pragma once

#include <cstdint>
#include <string_view>

namespace elastic::image {

/// The most registers that any function of a cubin takes; 0 if it does not say.
std::uint32_t most_registers_in(std::string_view cubin);

}  // namespace elastic::image
