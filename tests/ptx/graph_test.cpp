#include "ptx/graph.h"

#include <gtest/gtest.h>

#include <random>

namespace elastic::ptx {
namespace {

constexpr Index kNodes = 12;

Graph random_graph(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Edge> edges(kNodes + seed % kNodes);
  for (Edge& edge : edges) edge = {static_cast<Index>(random() % kNodes), static_cast<Index>(random() % kNodes)};
  return {kNodes, edges};
}

bool reaches(const Graph& graph, Index from, Index to, Index avoided = kNone) {
  std::vector<bool> seen(graph.size());
  for (std::vector<Index> pending = {from}; !pending.empty();) {
    const Index node = pending.back();
    pending.pop_back();
    if (node == avoided || seen[node]) continue;
    seen[node] = true;
    pending.insert(pending.end(), graph[node].begin(), graph[node].end());
  }
  return seen[to];
}

TEST(Graph, DominatorsAreTheNodesThatNoPathAvoids) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Graph graph = random_graph(seed);
    const std::vector<Index> dominator = dominators(graph, 0);
    for (Index node = 1; node < kNodes; ++node) {
      std::vector<bool> found(kNodes);
      for (Index above = dominator[node]; above != kNone; above = dominator[above]) found[above] = true;
      for (Index other = 0; other < kNodes; ++other) {
        ASSERT_EQ(found[other], other != node && reaches(graph, 0, node) && !reaches(graph, 0, node, other)) << seed;
      }
    }
  }
}

TEST(Graph, ComponentsAreTheNodesThatReachEachOther) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Graph graph = random_graph(seed);
    const Components components = strong_components(graph);
    for (Index a = 0; a < kNodes; ++a) {
      for (Index b = 0; b < kNodes; ++b) {
        ASSERT_EQ(components.of[a] == components.of[b], reaches(graph, a, b) && reaches(graph, b, a)) << seed;
        ASSERT_TRUE(!reaches(graph, a, b) || components.of[a] >= components.of[b]) << seed;
      }
    }
  }
}

}  // namespace
}  // namespace elastic::ptx
