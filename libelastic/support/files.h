#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/result.h"

namespace elastic {

/// Refuses a file of more than `limit` bytes without reading it.
Result<std::string> read_whole_file(const std::string& path, std::uint64_t limit);

/// Readers see the old contents or the new, never a part. Devices and pipes, such as /dev/stderr, are written in place.
Result<> replace_file(const std::string& path, std::string_view contents, unsigned permissions = 0666);

}  // namespace elastic
