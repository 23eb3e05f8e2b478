#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

// Directed graphs and the near-linear, non-recursive algorithms that the analyses share.
namespace elastic::ptx {

/// The number of a node, step, block, register or routine.
using Index = std::uint32_t;
inline constexpr Index kNone = std::numeric_limits<Index>::max();

template <class Container>
Index count_of(const Container& container) {
  return static_cast<Index>(container.size());
}

struct Edge {
  Index from = 0;
  Index to = 0;
};

class Graph {
 public:
  Graph() = default;
  /// Each node's edges keep their order.
  Graph(Index nodes, std::span<const Edge> edges);

  Index size() const { return count_of(first_) - 1; }
  std::span<const Index> operator[](Index node) const {
    return {targets_.data() + first_[node], targets_.data() + first_[node + 1]};
  }
  Graph reversed() const;

 private:
  std::vector<Index> first_ = {0};
  std::vector<Index> targets_;
};

struct Components {
  std::vector<Index> of;       ///< By node. No edge leads to a higher component.
  std::vector<bool> is_cycle;  ///< By component.
};

Components strong_components(const Graph& graph);

/// Each node's immediate dominator; kNone for the root and for what it does not reach.
std::vector<Index> dominators(const Graph& graph, Index root);

/// Adds each node's bits to those of every node that it reaches.
void spread(const Graph& graph, std::vector<std::uint32_t>& bits);

}  // namespace elastic::ptx
