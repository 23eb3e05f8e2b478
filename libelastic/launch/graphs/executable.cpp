#include "launch/graphs/executable.h"

#include <algorithm>
#include <utility>

namespace elastic::launch {
namespace {

constexpr std::uint64_t kHarmlessFlags = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH |
                                         CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD |
                                         CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;

/// A node whose block changes in every step must not make it grow for ever.
constexpr std::size_t kLargestChangedCensus = 256;

bool same_work(const KernelNode& a, const KernelNode& b) {
  return a.kernel == b.kernel && a.shape().grid == b.shape().grid && a.shape().block == b.shape().block &&
         a.ancestors == b.ancestors;
}

}  // namespace

Executable::Executable(GraphScope scope, std::uint64_t flags)
    : rewritten_graph(scope.context, flags), scope_(std::move(scope)), flags_(flags) {}

std::unique_ptr<GraphCopy> Executable::take_graph_copy() {
  if (graph_copy_) refusal_ = Reason::graph_changed;
  return std::move(graph_copy_);
}

void Executable::follow(CUgraph graph, bool may_clone, bool any_size) {
  const std::unique_ptr<GraphCopy> before = take_graph_copy();
  const Outline outline = read_outline(graph, scope_);
  census_ = take_census(outline.nodes);
  census_is_current_ = true;
  has_new_census = true;
  may_wait = outline.may_wait;
  if ((flags_ & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY) != 0)
    scope_.registry.note_priority(*scope_.context, outline.highest_priority);
  if (outline.refusal != Reason::none) return abandon(outline.refusal);
  if ((flags_ & ~kHarmlessFlags) != 0) return abandon(Reason::graph_content);
  // Disabled nodes stay so, and only the driver knows which nodes of the new graph those are.
  if (!disabled_.empty() || !may_clone) return abandon(Reason::graph_changed);
  if (!any_size && std::ranges::none_of(outline.nodes, &KernelNode::is_in_the_way)) return abandon(Reason::small_grid);

  std::unique_ptr<GraphCopy> cloned = GraphCopy::clone(graph, scope_);
  if (!cloned) return abandon(Reason::graph_content);
  if (!before || !std::ranges::equal(before->nodes(), cloned->nodes(), same_work)) learnt = {};
  rewritten_graph.move_to(*cloned);
  graph_copy_ = std::move(cloned);
}

void Executable::set_launch(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& launch) {
  std::unique_ptr<GraphCopy> graph_copy = take_graph_copy();
  if (!graph_copy) return;
  const GraphCopy::Change change = graph_copy->set_launch(graph_copy->counterpart_of(node), launch);
  if (change == GraphCopy::Change::failed) return abandon(Reason::graph_changed);
  rewritten_graph.outdate();
  // The program is now free to unload the old kernel, and our form goes with it.
  if (change == GraphCopy::Change::kernel) rewritten_graph.discard();
  if (change != GraphCopy::Change::arguments) {
    census_is_current_ = false;
    learnt = {};
  }
  graph_copy_ = std::move(graph_copy);
}

void Executable::add_to_census(const CUDA_KERNEL_NODE_PARAMS& launch) {
  const bool could_wait = std::exchange(may_wait, true);
  if (launch.ctx != nullptr && launch.ctx != scope_.context->handle) return;
  const std::shared_ptr<registry::Kernel> kernel = scope_.registry.find_kernel(launch.func, launch.kern, context());
  if (!kernel) return;
  const registry::Shape shape = KernelNode{.launch = launch}.shape();
  kernel->note_grid(shape.grid);
  const auto known = std::ranges::find_if(census_, [&](const Launches& each) {
    return each.kernel == kernel && each.shape.block == shape.block &&
           each.shape.dynamic_shared_bytes == shape.dynamic_shared_bytes;
  });
  if (known == census_.end() && census_.size() >= kLargestChangedCensus) return;
  if (known == census_.end() || known->shape.grid.size() < shape.grid.size()) {
    (known == census_.end() ? census_.emplace_back(Launches{.kernel = kernel, .count = 1}) : *known).shape = shape;
    has_new_census = true;
  }
  may_wait = could_wait;
}

void Executable::set_enabled(CUgraphNode node, bool enabled) {
  if (enabled != disabled_.contains(node)) return;
  std::unique_ptr<GraphCopy> graph_copy = take_graph_copy();
  if (enabled) {
    disabled_.erase(node);
  } else {
    disabled_.insert(node);
    has_uncounted_nodes = true;
  }
  if (!graph_copy) return;
  CUgraphNode ours = graph_copy->counterpart_of(node);
  if (ours == nullptr) return abandon(Reason::graph_changed);
  graph_copy->set_enabled(ours, enabled);
  rewritten_graph.set_enabled(ours, enabled);
  census_is_current_ = false;
  learnt = {};
  graph_copy_ = std::move(graph_copy);
}

void Executable::abandon(Reason reason) {
  census();
  has_uncounted_nodes = has_uncounted_nodes || !census_is_current_;
  refusal_ = reason;
  rewritten_graph.discard();
  learnt = {};
  graph_copy_.reset();
}

const std::vector<Launches>& Executable::census() {
  if (graph_copy_ && !census_is_current_) {
    census_ = take_census(graph_copy_->nodes());
    has_new_census = true;
    census_is_current_ = true;
  }
  return census_;
}

}  // namespace elastic::launch
