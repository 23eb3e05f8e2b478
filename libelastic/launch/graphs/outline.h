#pragma once

#include <cuda.h>

#include <bitset>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "registry/registry.h"

namespace elastic::launch {

/// The order of a graph's nodes is followed for this many large ones.
inline constexpr std::size_t kMostOrderedNodes = 256;
using NodeSet = std::bitset<kMostOrderedNodes>;

/// A kernel node as the program made it.
struct KernelNode {
  CUgraph graph = nullptr;  ///< It may be a child.
  CUgraphNode handle = nullptr;
  CUDA_KERNEL_NODE_PARAMS launch{};  ///< Its arguments belong to the node, until that is changed.
  std::shared_ptr<registry::Kernel> kernel;
  Reason refusal = Reason::none;  ///< Why this node stays as it is.
  bool enabled = true;

  std::optional<std::size_t> ordinal;  ///< Among the large nodes.
  NodeSet ancestors;                   ///< The large nodes that end before it starts.

  registry::Shape shape() const;
  /// Whether it has more blocks than a share could seat at the least, and code that may be rewritten.
  bool is_large() const;
  /// Whether it takes so many SMs that a share or a partition could make room.
  bool is_in_the_way() const;
};

/// It lets a node start before the last has ended, but promises no overlap.
struct ProgrammaticEdge {
  CUgraph graph = nullptr;
  CUgraphNode from = nullptr;
  CUgraphNode to = nullptr;
  CUgraphEdgeData data{};
};

/// What a graph holds, its child graphs included.
struct Outline {
  std::vector<KernelNode> nodes;  ///< Each comes after those that it depends on.
  std::vector<CUgraph> graphs;
  std::vector<ProgrammaticEdge> programmatic_edges;
  Reason refusal = Reason::none;  ///< Why no copy can stand in for it.
  int highest_priority = 0;       ///< Of its kernel nodes.
  bool may_wait = false;          ///< Whether a node other than a kernel may wait for the host, or for later work.
};

/// Where a graph's kernels are looked up.
struct GraphScope {
  registry::Registry& registry;
  std::shared_ptr<registry::Context> context;
};

Outline read_outline(CUgraph graph, const GraphScope& scope);

/// Reads a node's launch and kernel again. False if the driver would not tell.
bool read_launch(KernelNode& node, const GraphScope& scope);

/// A graph's nodes that launch one kernel at one size, in one way.
struct Launches {
  std::shared_ptr<registry::Kernel> kernel;
  registry::Shape shape;
  Reason reason = Reason::none;  ///< Why they are not rewritten, in a rewritten graph.
  std::uint32_t count = 0;
};

/// Groups the enabled nodes; those with the most threads in all come first. `reasons` has one for each node, or none.
std::vector<Launches> take_census(std::span<const KernelNode> nodes, std::span<const Reason> reasons = {});

}  // namespace elastic::launch
