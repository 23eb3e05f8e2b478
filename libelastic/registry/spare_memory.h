#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <limits>

namespace elastic::registry {

/// The device memory that we may still take in a context. A program plans by what it is told is free, and the driver
/// gives nothing back for a green context, so what we may take later is left out of that figure.
class SpareMemory {
 public:
  /// As measured on an H200 with driver 580.
  static constexpr std::size_t kPartitionBytes = std::size_t{6} << 20;
  static constexpr std::size_t kWorkspaceBytes = std::size_t{4} << 20;

  /// Returns what the program is told.
  std::size_t set_aside_from(std::size_t free_bytes) {
    const std::size_t spare = std::min(kMostBytes, free_bytes / kOnePartIn);
    bytes_ = spare;
    return free_bytes - spare;
  }

  bool take(std::size_t bytes) {
    std::size_t left = bytes_;
    while (left >= bytes && !bytes_.compare_exchange_weak(left, left - bytes)) {
    }
    return left >= bytes;
  }

 private:
  /// The workspace, every partition, and 20 MiB of code and streams.
  static constexpr std::size_t kMostBytes = std::size_t{96} << 20;
  /// Where memory is short, the program needs it more.
  static constexpr std::size_t kOnePartIn = 16;

  std::atomic<std::size_t> bytes_{std::numeric_limits<std::size_t>::max()};
};

}  // namespace elastic::registry
