#pragma once

#include <cstddef>
#include <cstdint>

namespace elastic::registry {

/// A key's place in a table of 2^bits entries. Handles differ in few bits, which this spreads over all.
constexpr std::size_t place_in_table(std::uint64_t key, int bits) {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  return key * kGoldenRatio >> (64 - bits);
}

}  // namespace elastic::registry
