#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "image/image.h"
#include "support/result.h"

namespace elastic::image {

inline constexpr std::string_view kFatBinaryMagic = "\x50\xED\x55\xBA";
inline constexpr std::size_t kFatBinaryHeaderBytes = 16;

/// A unit that still knows where its machine code is.
struct FatBinary {
  Unit unit;
  std::vector<std::string_view> stored;  ///< The bytes of each entry, borrowed.
  std::uint64_t size = 0;

  /// For linked code, whose PTX is in other units.
  void keep_all_code() {
    for (std::size_t index = 0; index < stored.size(); ++index) unit.entries[index].payload = stored[index];
  }
};

/// The size of the fat binary that starts with this header.
Result<std::uint64_t> fat_binary_size(std::string_view header);

/// Reads the fat binary at the start of `bytes`: its headers, and a copy of its PTX and of the code that was made
/// from that, as stored.
Result<FatBinary> read_fat_binary(std::string_view bytes);

}  // namespace elastic::image
