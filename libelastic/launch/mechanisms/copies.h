#pragma once

#include <cuda.h>

#include <cstddef>

#include "launch/load/preparer.h"
#include "registry/registry.h"

namespace elastic::launch {

/// An asynchronous copy as the program made it, with both ends as unified addresses.
struct Copy {
  CUdeviceptr to = 0;
  CUdeviceptr from = 0;
  std::size_t bytes = 0;
  CUstream stream = nullptr;  ///< The default stream is named.
};

/// How a copy is queued.
struct Pieces {
  std::size_t bytes = 0;
  CUdeviceptr word = 0;

  /// The engine serves one stream for as long as that has copies, and turns to another only if a write comes between.
  void make_way(CUstream stream) const;
};

/// A copy engine does one copy at a time, so a small copy waits for a large one unless that goes in pieces.
class Copies {
 public:
  /// With `piece_bytes` of 0 every copy stays whole.
  Copies(std::size_t piece_bytes, registry::Registry& registry, Preparer& preparer)
      : piece_bytes_(piece_bytes), registry_(registry), preparer_(preparer) {}

  /// Call it outside the gate. With pageable memory, the driver would wait for the stream while it holds a lock that
  /// the planner needs.
  void wait_before_blocking_copy(CUstream stream);

  /// Call it inside the gate.
  Pieces pieces_of(const Copy& copy);

 private:
  const std::size_t piece_bytes_;
  registry::Registry& registry_;
  Preparer& preparer_;
  /// Copies that could go in pieces. Unless another stream makes any, a small copy is spared the questions to the
  /// driver.
  registry::Sightings divisible_;
};

}  // namespace elastic::launch
