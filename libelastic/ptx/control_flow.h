#pragma once

#include <span>
#include <vector>

#include "ptx/body.h"
#include "ptx/graph.h"

namespace elastic::ptx {

/// A body's basic blocks, its loops, and what decides whether each block runs. Paths that end in a trap are not ways
/// out: they end the whole launch.
class ControlFlow {
 public:
  explicit ControlFlow(const Body& body);

  /// The block after all others, which is empty and stands for having left the function.
  Index exit() const { return successors_.size() - 1; }
  Index block_of(const Step& step) const { return block_of_[static_cast<std::size_t>(&step - steps_.data())]; }
  std::span<const Step> steps(Index block) const {
    return steps_.subspan(starts_[block], starts_[block + 1] - starts_[block]);
  }
  /// After a guarded jump, the block that follows it comes last.
  const Graph& successors() const { return successors_; }
  const Graph& predecessors() const { return predecessors_; }
  /// The block that a guarded jump at the end of `block` leads to when its predicate has this value, or kNone.
  Index successor_when(Index block, bool predicate) const;
  /// The first block that all ways out of `block` share, or kNone if there is no way out.
  Index join_after(Index block) const { return post_dominator_[block]; }
  /// The outermost loop around a block, or kNone.
  Index loop_of(Index block) const { return loops_.is_cycle[loops_.of[block]] ? loops_.of[block] : kNone; }

  /// From each register to the steps that write it.
  const Graph& writers() const { return writers_; }
  /// Null for a parameter, which the caller writes too.
  const Step* only_writer(Index reg) const {
    return writers_[reg].size() == 1 && !is_parameter(reg) ? &steps_[writers_[reg][0]] : nullptr;
  }
  bool is_parameter(Index reg) const { return is_parameter_[reg]; }

  // The control half of a dependence graph. Its nodes are the registers, then three for each block.
  const std::vector<Edge>& dependences() const { return dependences_; }
  Index nodes() const { return registers_ + 3 * successors_.size(); }
  /// The node for whether, and how often, a thread runs this block.
  Index control(Index block) const { return registers_ + block; }
  /// The node for which way a thread leaves this block.
  Index decision(Index block) const { return control(block) + successors_.size(); }

 private:
  void find_blocks(const Body& body);
  void connect_blocks(const Body& body);
  void find_dependences(const Body& body);
  void find_shortcuts(std::vector<Index>& depth, std::vector<Index>& shortcut);
  /// The node for the control of this block and its post-dominators, up to its shortcut.
  Index stretch(Index block) const { return decision(block) + successors_.size(); }

  std::span<const Step> steps_;
  Index registers_;
  std::vector<Index> starts_;
  std::vector<Index> block_of_;
  Graph successors_;
  Graph predecessors_;
  Graph writers_;
  std::vector<bool> is_parameter_;
  std::vector<Index> post_dominator_;
  Components loops_;
  std::vector<Edge> dependences_;
};

}  // namespace elastic::ptx
