#include "ptx/graph.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace elastic::ptx {
namespace {

/// Calls enter(node, parent) and leave(node, parent) for every node first reached from `root`, and
/// revisit(from, to) for the other edges.
template <class Enter, class Revisit, class Leave>
void depth_first(const Graph& graph, Index root, std::vector<bool>& seen, Enter enter, Revisit revisit, Leave leave) {
  struct Frame {
    Index node;
    Index edge;
  };
  std::vector<Frame> path = {{root, 0}};
  seen[root] = true;
  enter(root, kNone);
  while (!path.empty()) {
    const Index node = path.back().node;
    if (path.back().edge == graph[node].size()) {
      path.pop_back();
      leave(node, path.empty() ? kNone : path.back().node);
    } else if (const Index next = graph[node][path.back().edge++]; seen[next]) {
      revisit(node, next);
    } else {
      seen[next] = true;
      enter(next, node);
      path.push_back({next, 0});
    }
  }
}

/// The forest of Lengauer and Tarjan's algorithm, over depth-first numbers.
struct Forest {
  explicit Forest(Index nodes) : ancestor(nodes, kNone), best(nodes), semi(nodes) {
    std::iota(best.begin(), best.end(), 0);
    std::iota(semi.begin(), semi.end(), 0);
  }

  /// The node with the least semidominator on the way up from `node`.
  Index least_above(Index node) {
    for (Index up = node; ancestor[up] != kNone && ancestor[ancestor[up]] != kNone; up = ancestor[up]) {
      path.push_back(up);
    }
    for (; !path.empty(); path.pop_back()) {
      const Index below = path.back();
      const Index above = ancestor[below];
      if (semi[best[above]] < semi[best[below]]) best[below] = best[above];
      ancestor[below] = ancestor[above];
    }
    return best[node];
  }

  std::vector<Index> ancestor;
  std::vector<Index> best;
  std::vector<Index> semi;
  std::vector<Index> path;
};

}  // namespace

Graph::Graph(Index nodes, std::span<const Edge> edges) : first_(std::size_t{nodes} + 1), targets_(edges.size()) {
  for (const Edge& edge : edges) ++first_[edge.from];
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  for (auto edge = edges.rbegin(); edge != edges.rend(); ++edge) targets_[--first_[edge->from]] = edge->to;
}

Graph Graph::reversed() const {
  std::vector<Edge> edges;
  edges.reserve(targets_.size());
  for (Index node = 0; node < size(); ++node) {
    for (const Index next : (*this)[node]) edges.push_back({next, node});
  }
  return {size(), edges};
}

Components strong_components(const Graph& graph) {
  Components components{.of = std::vector<Index>(graph.size(), kNone)};
  std::vector<Index> number(graph.size());
  std::vector<Index> lowest(graph.size());
  std::vector<Index> open;
  std::vector<bool> seen(graph.size());
  Index entered = 0;
  const auto enter = [&](Index node, Index /*parent*/) {
    number[node] = lowest[node] = entered++;
    open.push_back(node);
  };
  const auto revisit = [&](Index from, Index to) {
    if (components.of[to] == kNone) lowest[from] = std::min(lowest[from], lowest[to]);
  };
  const auto leave = [&](Index node, Index parent) {
    if (lowest[node] < number[node]) return revisit(parent, node);
    const bool is_cycle = open.back() != node || std::ranges::count(graph[node], node) > 0;
    for (; components.of[node] == kNone; open.pop_back()) components.of[open.back()] = count_of(components.is_cycle);
    components.is_cycle.push_back(is_cycle);
  };
  for (Index node = 0; node < graph.size(); ++node) {
    if (!seen[node]) depth_first(graph, node, seen, enter, revisit, leave);
  }
  return components;
}

std::vector<Index> dominators(const Graph& graph, Index root) {
  std::vector<Index> number(graph.size(), kNone);
  std::vector<Index> nodes;
  std::vector<Index> parents;
  std::vector<bool> seen(graph.size());
  const auto enter = [&](Index node, Index parent) {
    number[node] = count_of(nodes);
    nodes.push_back(node);
    parents.push_back(parent == kNone ? kNone : number[parent]);
  };
  const auto ignore = [](Index, Index) {};
  depth_first(graph, root, seen, enter, ignore, ignore);

  const Graph predecessors = graph.reversed();
  Forest forest(count_of(nodes));
  std::vector<Index> dominator(nodes.size());
  std::vector<Index> first_waiting(nodes.size(), kNone);
  std::vector<Index> next_waiting(nodes.size(), kNone);
  for (Index node = count_of(nodes) - 1; node > 0; --node) {
    for (const Index before : predecessors[nodes[node]]) {
      if (seen[before])
        forest.semi[node] = std::min(forest.semi[node], forest.semi[forest.least_above(number[before])]);
    }
    next_waiting[node] = std::exchange(first_waiting[forest.semi[node]], node);
    const Index parent = forest.ancestor[node] = parents[node];
    for (Index waiting = std::exchange(first_waiting[parent], kNone); waiting != kNone;
         waiting = next_waiting[waiting]) {
      const Index least = forest.least_above(waiting);
      dominator[waiting] = forest.semi[least] < forest.semi[waiting] ? least : parent;
    }
  }

  std::vector<Index> result(graph.size(), kNone);
  for (Index node = 1; node < nodes.size(); ++node) {
    if (dominator[node] != forest.semi[node]) dominator[node] = dominator[dominator[node]];
    result[nodes[node]] = nodes[dominator[node]];
  }
  return result;
}

void spread(const Graph& graph, std::vector<std::uint32_t>& bits) {
  std::vector<Index> changed;
  for (Index node = 0; node < graph.size(); ++node) {
    if (bits[node] != 0) changed.push_back(node);
  }
  while (!changed.empty()) {
    const Index node = changed.back();
    changed.pop_back();
    for (const Index next : graph[node]) {
      if ((bits[node] & ~bits[next]) == 0) continue;
      bits[next] |= bits[node];
      changed.push_back(next);
    }
  }
}

}  // namespace elastic::ptx
