#pragma once

#include <cstdint>
#include <limits>

namespace elastic {

/// The most of each GPU that a process or its job may use.
struct Limits {
  static constexpr std::uint64_t kNoBytes = std::numeric_limits<std::uint64_t>::max();

  double compute = 1;  ///< Of the time.
  std::uint64_t memory_bytes = kNoBytes;
  double memory_part = 0;  ///< In place of the bytes; 0 for none.

  bool has_memory() const { return memory_bytes != kNoBytes || memory_part != 0; }
  bool are_any() const { return compute < 1 || has_memory(); }
  std::uint64_t memory_bytes_of(std::uint64_t capacity) const {
    return memory_part == 0 ? memory_bytes : static_cast<std::uint64_t>(memory_part * static_cast<double>(capacity));
  }
};

}  // namespace elastic
