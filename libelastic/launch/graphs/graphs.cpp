// Following the program's executable graphs through their changes.

#include "launch/graphs/graphs.h"

#include "driver/graph_api.h"
#include "launch/graphs/executable.h"

namespace elastic::launch {

Graphs::Graphs(const Options& options, registry::Registry& registry, Gate& gate, Preparer& preparer,
               Dispatcher& dispatcher, OnBranches on_branches)
    : options_(options),
      registry_(registry),
      gate_(gate),
      preparer_(preparer),
      dispatcher_(dispatcher),
      on_branches_(std::move(on_branches)) {}

std::shared_ptr<Executable> Graphs::find(CUgraphExec handle) {
  const std::lock_guard lock(mutex_);
  const auto found = executables_.find(handle);
  return found == executables_.end() || !found->second->context()->alive ? nullptr : found->second;
}

/// What a graph costs while it has its stream's share shows in the planner's trials. Otherwise it comes out of the
/// budget for clones.
template <class Change>
void Graphs::mirror(Executable* executable, const Change& change) {
  if (executable == nullptr) return;
  const std::lock_guard lock(executable->mutex);
  const RewrittenGraph& rewritten_graph = executable->rewritten_graph;
  const bool is_free =
      options_.policy == Policy::fixed || (rewritten_graph.ran_last() && rewritten_graph.is_of_stream());
  const registry::Clock::time_point start = registry::Clock::now();
  const driver::RelaxedCapture relaxed;
  // Without a clone, a graph is still read for a while, to learn that it waits for nothing.
  const bool is_charged = !is_free && for_clones_.at(start.time_since_epoch()).allows(-kReserve);
  change(is_free || for_clones_.allows());
  if (is_charged) for_clones_.add(start - registry::Clock::now());
}

void Graphs::instantiated(CUgraphExec handle, CUgraph graph, std::uint64_t flags) {
  forget(handle);
  if ((options_.policy == Policy::off && !options_.loading.is_linked) || !driver::graph_api().is_complete) return;
  const std::shared_ptr<registry::Context> context = registry_.current_context();
  if (!context) return;
  auto executable = std::make_shared<Executable>(GraphScope{registry_, context}, flags);
  {
    const std::lock_guard lock(mutex_);
    if (executables_.size() >= prune_at_) {
      std::erase_if(executables_, [](const auto& entry) { return !entry.second->context()->alive; });
      prune_at_ = 2 * executables_.size();
    }
    executables_.emplace(handle, std::move(executable));
  }
  updated(handle, graph);
}

void Graphs::updated(CUgraphExec handle, CUgraph graph) {
  const std::shared_ptr<Executable> executable = find(handle);
  mirror(executable.get(), [&](bool is_affordable) {
    executable->may_wait = true;
    if (!is_affordable && !for_clones_.allows(-kReserve)) return executable->abandon(Reason::graph_changed);
    executable->follow(graph, is_affordable, options_.policy == Policy::fixed);
    // It was read only to know whether it may wait.
    if (!options_.schedules_all()) executable->abandon(Reason::only_linked);
  });
}

void Graphs::set_launch(CUgraphExec handle, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& launch) {
  const std::shared_ptr<Executable> executable = find(handle);
  mirror(executable.get(), [&](bool is_affordable) {
    if (!is_affordable && executable->graph_copy() != nullptr) executable->abandon(Reason::graph_changed);
    executable->set_launch(node, launch);
    if (executable->graph_copy() == nullptr) executable->add_to_census(launch);
  });
}

void Graphs::set_enabled(CUgraphExec handle, CUgraphNode node, bool enabled) {
  const std::shared_ptr<Executable> executable = find(handle);
  mirror(executable.get(), [&](bool is_affordable) {
    if (!is_affordable && executable->graph_copy() != nullptr) executable->abandon(Reason::graph_changed);
    executable->set_enabled(node, enabled);
  });
}

void Graphs::changed_otherwise(CUgraphExec handle, bool is_child_graph) {
  const std::shared_ptr<Executable> executable = find(handle);
  mirror(executable.get(), [&](bool) {
    executable->may_wait = executable->may_wait || is_child_graph;
    if (executable->graph_copy() != nullptr) executable->abandon(Reason::graph_changed);
  });
}

void Graphs::leave_partitions(const registry::Context& context) {
  std::vector<std::shared_ptr<Executable>> affected;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [handle, executable] : executables_) {
      if (executable->context().get() == &context) affected.push_back(executable);
    }
  }
  for (const std::shared_ptr<Executable>& executable : affected) {
    const std::lock_guard lock(executable->mutex);
    if (executable->rewritten_graph.is_confined() ||
        (executable->graph_copy() != nullptr && executable->graph_copy()->is_confined()))
      executable->abandon(Reason::no_partition);
  }
}

void Graphs::forget(CUgraphExec handle) {
  std::unique_lock lock(mutex_);
  auto entry = executables_.extract(handle);
  lock.unlock();
  if (!entry) return;
  const driver::RelaxedCapture relaxed;
  entry.mapped().reset();
}

}  // namespace elastic::launch
