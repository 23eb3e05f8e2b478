#include "ptx/loop_nest.h"

namespace elastic::ptx {

LoopNest::LoopNest(const ControlFlow& flow)
    : dominators_(dominators(flow.successors(), 0)),
      positions_(flow.exit() + 1, kNone),
      place_in_region_(flow.exit() + 1, kNone) {
  if (flow.exit() == 0) return;
  // Breadth first, a cycle's first block is one by which it is entered.
  std::vector<Index> reached = {0};
  std::vector<bool> is_reached(flow.exit() + 1);
  is_reached[0] = is_reached[flow.exit()] = true;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const Index block : flow.successors()[reached[next]]) {
      if (!is_reached[block]) reached.push_back(block);
      is_reached[block] = true;
    }
  }
  place(flow.successors(), reached, 0);
}

Index LoopNest::dominator_of(Index position) const {
  const Index block = dominators_[blocks_[position]];
  return block == kNone ? kNone : positions_[block];
}

std::vector<Loops> LoopNest::by_depth() const {
  std::vector<Loops> depths;
  std::vector<Index> around;
  for (Index position = 0; position < size(); ++position) {
    while (!around.empty() && loop_ends_[around.back()] <= position) around.pop_back();
    if (loop_ends_[position] != kNone) around.push_back(position);
    if (depths.size() < around.size()) depths.emplace_back(positions_.size(), kNone);
    for (std::size_t depth = 0; depth < around.size(); ++depth) depths[depth][blocks_[position]] = around[depth];
  }
  return depths;
}

// Without the jumps to its first block, the cycles that remain of a loop are the loops inside it.
void LoopNest::place(const Graph& successors, const std::vector<Index>& region, int depth) {
  const Index count = count_of(region);
  for (Index place = depth == 0 ? 0 : 1; place < count; ++place) place_in_region_[region[place]] = place;
  std::vector<Edge> edges;
  for (Index place = 0; place < count; ++place) {
    for (const Index block : successors[region[place]]) {
      if (place_in_region_[block] != kNone) edges.push_back({place, place_in_region_[block]});
    }
  }
  for (const Index block : region) place_in_region_[block] = kNone;

  const Components components = strong_components(Graph(count, edges));
  edges.clear();
  for (Index place = 0; place < count; ++place) edges.push_back({components.of[place], region[place]});
  const Graph members(count_of(components.is_cycle), edges);

  for (Index component = members.size(); component-- > 0;) {
    if (components.is_cycle[component] && depth < kMostDepth) {
      const Index start = size();
      place(successors, {members[component].begin(), members[component].end()}, depth + 1);
      loop_ends_[start] = size();
      continue;
    }
    for (const Index block : members[component]) {
      positions_[block] = size();
      blocks_.push_back(block);
      loop_ends_.push_back(kNone);
    }
  }
}

}  // namespace elastic::ptx
