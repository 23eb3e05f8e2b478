#pragma once

#include <cuda.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "launch/dispatch/dispatcher.h"
#include "plan/budget.h"

namespace elastic::launch {

class BranchShares;
class Executable;
struct Layout;

/// The program's executable graphs. They stay as it made them; one that is to share the GPU has a rewritten graph
/// launched in its place.
class Graphs {
 public:
  using OnBranches = std::function<void(const std::shared_ptr<BranchShares>&)>;

  /// `on_branches` is told when a graph with branches is replayed, and the planner does not follow it.
  Graphs(const Options& options, registry::Registry& registry, Gate& gate, Preparer& preparer, Dispatcher& dispatcher,
         OnBranches on_branches);

  /// After the driver has accepted the program's call.
  void instantiated(CUgraphExec handle, CUgraph graph, std::uint64_t flags);
  void updated(CUgraphExec handle, CUgraph graph);
  void set_launch(CUgraphExec handle, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& launch);
  void set_enabled(CUgraphExec handle, CUgraphNode node, bool enabled);
  /// Only a child graph can bring kernels that we have not seen.
  void changed_otherwise(CUgraphExec handle, bool is_child_graph);

  /// The program has got a function that changes executable graphs without our seeing it.
  static void distrust_all();

  /// Before the context's partitions are closed. The graphs that were in one run native from then on.
  void leave_partitions(const registry::Context& context);

  /// Before the driver destroys it.
  void forget(CUgraphExec handle);

  /// Throws only before anything has been queued.
  CUresult launch(CUgraphExec handle, CUstream stream, Native native);

 private:
  std::shared_ptr<Executable> find(CUgraphExec handle);
  template <class Change>
  void mirror(Executable* executable, const Change& change);

  void prepare_now(Executable& executable, CUstream handle);
  CUresult launch_in_order(Executable& executable, CUstream handle, registry::Stream& stream,
                           const Checkpoints& checkpoints, Native native);
  std::optional<Layout> choose_layout(Executable& executable, const registry::Stream& stream,
                                      const plan::Assignment& assignment, const measure::Probe* probe,
                                      const Admission& admission);

  const Options& options_;
  registry::Registry& registry_;
  Gate& gate_;
  Preparer& preparer_;
  Dispatcher& dispatcher_;
  OnBranches on_branches_;
  static constexpr std::chrono::milliseconds kReserve{60};
  plan::Budget for_clones_{kReserve, kReserve, 0.01};

  std::mutex mutex_;  ///< Guards the rest. Never held across a driver call.
  std::unordered_map<CUgraphExec, std::shared_ptr<Executable>> executables_;
  std::size_t prune_at_ = 0;
};

}  // namespace elastic::launch
