#pragma once

#include <cuda.h>

#include <cstddef>

#include "registry/registry.h"

namespace elastic::launch {

/// An asynchronous copy as the program made it, with both ends as unified addresses.
struct Copy {
  CUdeviceptr to = 0;
  CUdeviceptr from = 0;
  std::size_t bytes = 0;
  CUstream stream = nullptr;  ///< The default stream is named.
};

/// A copy engine does one copy at a time, so a small copy waits for a large one unless that goes in pieces.
class Copies {
 public:
  /// With `piece_bytes` of 0 every copy stays whole.
  Copies(std::size_t piece_bytes, registry::Registry& registry) : piece_bytes_(piece_bytes), registry_(registry) {}

  /// The size of the pieces in which to queue it. Call it inside the gate.
  std::size_t piece_of(const Copy& copy);

 private:
  const std::size_t piece_bytes_;
  registry::Registry& registry_;
};

}  // namespace elastic::launch
