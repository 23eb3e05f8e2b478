#pragma once

#include <cuda.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "launch/gate/call.h"
#include "launch/graphs/branches.h"
#include "launch/graphs/checkpoint_nodes.h"
#include "launch/graphs/outline.h"
#include "launch/workspace/workspace.h"
#include "plan/assignment.h"

namespace elastic::launch {

/// A part of the GPU, and the table that holds kernels to it.
struct Lane {
  plan::Assignment assignment;
  std::uint32_t table = Workspace::kWholeTable;

  bool operator==(const Lane&) const = default;
};

/// How a graph's kernels are to run.
struct Layout {
  std::array<Lane, kMostBranches> lanes{};  ///< The first is for all, unless `by_branch`.
  bool by_branch = false;
  Partition::Pin partition;           ///< If there is one, the original kernels run in it, and the lanes mean nothing.
  std::uint32_t largest_cluster = 0;  ///< That fits it.
  std::optional<int> priority;        ///< The same, for running at this one.

  bool fixed = false;  ///< These three are as in Order.
  std::uint32_t workers = 0;
  std::uint32_t block_threads = 0;
  GraphCheckpoints checkpoints;

  bool operator==(const Layout&) const = default;
  Mode mode() const {
    if (partition) return Mode::partition;
    if (priority) return Mode::priority;
    const bool is_elastic = std::ranges::any_of(lanes, [](const Lane& lane) { return lane.assignment.is_elastic(); });
    return is_elastic || by_branch ? Mode::loop : Mode::native;
  }
  /// Otherwise no trial of a stream shows what it costs the host.
  bool is_of_stream() const { return !by_branch && mode() != Mode::native; }
};

/// Our clone of the graph that an executable stands for. Rewritten graphs are made from it, with its nodes rewritten in
/// place.
class GraphCopy {
 public:
  using JobSource = std::function<std::optional<CUdeviceptr>()>;

  /// Null if it cannot be cloned.
  static std::unique_ptr<GraphCopy> clone(CUgraph graph, const GraphScope& scope);
  GraphCopy(const GraphCopy&) = delete;
  GraphCopy& operator=(const GraphCopy&) = delete;
  ~GraphCopy();

  CUgraph graph() const { return graph_; }
  const std::vector<KernelNode>& nodes() const { return outline_.nodes; }
  const std::set<CUgraphNode>& disabled() const { return disabled_; }
  const Branches& branches();

  /// Whether its kernels are all still loaded.
  bool is_intact() const;

  /// Our node for one of the program's; null if there is none.
  CUgraphNode counterpart_of(CUgraphNode node) const;

  enum class Change : std::uint8_t { failed, arguments, shape, kernel };
  Change set_launch(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& launch);
  void set_enabled(CUgraphNode node, bool enabled);

  bool is_confined() const { return partition_ != nullptr; }
  bool has_checkpoints() const { return !checkpoints_.is_empty(); }

  /// Changes each node as the layout says, or else gives it the program's launch, and returns why. Empty after a
  /// failure. A layout's partition must be locked. The nodes that are changed get the priority, if there is one.
  std::optional<std::vector<Reason>> lay_out(const Layout& layout, std::optional<int> priority,
                                             const JobSource& next_job);

 private:
  /// What a node loses when it is rewritten.
  struct Original {
    SavedArguments arguments;
    bool is_replaced = false;
  };

  explicit GraphCopy(const GraphScope& scope) : scope_(scope) {}
  Reason rewrite(std::size_t index, const Layout& layout, const JobSource& next_job);
  std::optional<Reason> confine(std::size_t index, const Call& call, const Layout& layout);
  std::optional<Reason> change(std::size_t index, const Layout& layout, const JobSource& next_job);
  bool set_priority(CUgraphNode node, std::optional<int> priority);
  bool set_original(std::size_t index, const CUDA_KERNEL_NODE_PARAMS& launch);
  bool save_arguments(std::size_t index, const Call& call, const registry::Form& form);

  GraphScope scope_;
  CUgraph graph_ = nullptr;
  Outline outline_;
  std::vector<Original> originals_;
  std::unordered_map<CUgraphNode, std::size_t> indices_;
  std::unordered_map<CUgraphNode, int> own_priorities_;  ///< Of the nodes that have one of ours.
  std::set<CUgraphNode> disabled_;
  std::optional<Branches> branches_;
  Partition::Pin partition_;
  CheckpointNodes checkpoints_;
};

}  // namespace elastic::launch
