#pragma once

#include <vector>

#include "ptx/control_flow.h"

namespace elastic::ptx {

/// By block: the loop around it at one depth, or kNone.
using Loops = std::vector<Index>;

/// The blocks that can run, in an order in which each loop is one range, and only its jumps to its first block go back.
class LoopNest {
 public:
  /// Deeper cycles are not loops: they have jumps back to blocks that head none.
  static constexpr int kMostDepth = 8;

  explicit LoopNest(const ControlFlow& flow);

  Index size() const { return count_of(blocks_); }
  Index block_at(Index position) const { return blocks_[position]; }
  /// size() for the function's exit.
  Index position_of(Index block) const { return positions_[block] == kNone ? size() : positions_[block]; }
  /// One past the loop that starts there, or kNone.
  Index end_of_loop_at(Index position) const { return loop_ends_[position]; }
  /// The position of its immediate dominator, or kNone.
  Index dominator_of(Index position) const;
  /// The outermost loops first.
  std::vector<Loops> by_depth() const;

 private:
  void place(const Graph& successors, const std::vector<Index>& region, int depth);

  std::vector<Index> dominators_;
  std::vector<Index> blocks_;
  std::vector<Index> positions_;
  std::vector<Index> loop_ends_;
  std::vector<Index> place_in_region_;
};

}  // namespace elastic::ptx
