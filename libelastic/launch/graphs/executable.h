#pragma once

#include <cuda.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "launch/graphs/branch_shares.h"
#include "launch/graphs/graph_copy.h"
#include "launch/graphs/rewritten_graph.h"

namespace elastic::launch {

/// What we keep of one of the program's executable graphs. Each change is told once the driver has accepted it.
class Executable {
 public:
  Executable(GraphScope scope, std::uint64_t flags);

  /// It was instantiated from this graph, or updated with it. With `any_size`, small kernels are worth a clone too.
  void follow(CUgraph graph, bool may_clone, bool any_size);
  void set_launch(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& launch);
  /// Without a graph copy, this is all that is kept of a node's new launch.
  void add_to_census(const CUDA_KERNEL_NODE_PARAMS& launch);
  void set_enabled(CUgraphNode node, bool enabled);
  /// The program's own executable runs, until it is next updated as a whole.
  void abandon(Reason reason);

  const std::shared_ptr<registry::Context>& context() const { return scope_.context; }
  /// Null if there can be no rewritten graph; `refusal` then says why.
  GraphCopy* graph_copy() const { return graph_copy_.get(); }
  Reason refusal() const { return refusal_; }
  const std::vector<Launches>& census();

  std::mutex mutex;  ///< Guards all of it. Taken inside the gate, and before a stream's order.
  RewrittenGraph rewritten_graph;
  const std::shared_ptr<registry::Sampling> sampling = std::make_shared<registry::Sampling>();
  /// These start again when the graph's kernels or their sizes change.
  struct {
    std::uint64_t replays = 0;  ///< With the GPU to itself.
    std::shared_ptr<BranchShares> shares;
    plan::Duration time{};  ///< Of a replay before it had checkpoints, whose pauses would count.
  } learnt;
  bool has_new_census = false;       ///< Until a replay has noted what its launches leave of an SM.
  bool has_uncounted_nodes = false;  ///< The census may lack a kernel that was disabled or changed.
  bool may_wait = true;              ///< As in Outline; also once it may have a kernel that we have not seen.

 private:
  /// For the length of a change, so that an exception leaves no graph copy that lacks it.
  std::unique_ptr<GraphCopy> take_graph_copy();

  GraphScope scope_;
  std::uint64_t flags_;
  std::unique_ptr<GraphCopy> graph_copy_;
  Reason refusal_ = Reason::none;
  std::set<CUgraphNode> disabled_;  ///< The program's nodes.
  std::vector<Launches> census_;
  bool census_is_current_ = true;
};

}  // namespace elastic::launch
