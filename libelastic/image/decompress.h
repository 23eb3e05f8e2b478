#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "image/image.h"
#include "support/result.h"

namespace elastic::image {

/// Refuses a `full_size` above kMaxCodeBytes, and one that the stored bytes do not bear out.
Result<std::string> decompress(std::string_view stored, Compression compression, std::uint64_t full_size);

}  // namespace elastic::image
