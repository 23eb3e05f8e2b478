#pragma once

#include <cuda.h>

#include <cstddef>
#include <span>
#include <vector>

#include "launch/gate/checkpoints.h"
#include "launch/graphs/outline.h"

namespace elastic::launch {

/// The checkpoints within a graph. The default is none.
struct GraphCheckpoints {
  Checkpoints at;
  std::size_t count = 0;

  bool operator==(const GraphCheckpoints&) const = default;
};

/// The wait nodes that a graph copy has been given.
class CheckpointNodes {
 public:
  /// Replaces them. The nodes' own times are unknown, so they are spread evenly over those that are in a request's way.
  /// After a failure the graph may lack edges, and must not run.
  bool place(std::span<const KernelNode> nodes, const GraphCheckpoints& wanted, CUcontext context);
  bool is_empty() const { return waits_.empty(); }

 private:
  /// It stands between a kernel and that kernel's dependencies.
  struct Wait {
    CUgraph graph = nullptr;
    CUgraphNode kernel = nullptr;
    std::vector<CUgraphNode> dependencies;
    CUgraphNode handle = nullptr;
  };

  bool add_before(const KernelNode& node, const Checkpoints& checkpoints, CUcontext context);
  static bool remove(const Wait& wait);

  GraphCheckpoints placed_;
  std::vector<Wait> waits_;
};

}  // namespace elastic::launch
