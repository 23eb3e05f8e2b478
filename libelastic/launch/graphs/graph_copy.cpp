#include "launch/graphs/graph_copy.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "driver/graph_api.h"
#include "launch/gate/submission.h"
#include "launch/mechanisms/loop.h"
#include "launch/mechanisms/partition.h"
#include "launch/mechanisms/priority.h"

namespace elastic::launch {
namespace {

using driver::graph_api;

/// The attributes that decide whether a node may loop. The others stay on the node, whichever function it runs.
std::optional<std::vector<CUlaunchAttribute>> deciding_attributes(const KernelNode& node) {
  const auto read = [&](CUlaunchAttribute& attribute) {
    return graph_api().cuGraphKernelNodeGetAttribute(node.handle, attribute.id, &attribute.value) == CUDA_SUCCESS;
  };
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  if (!read(cooperative) || (node.kernel->context->gpu.architecture >= 90 && !read(cluster))) return std::nullopt;
  if (cluster.value.clusterDim.x == 0) return std::vector{cooperative};
  return std::vector{cooperative, cluster};
}

Reason why_no_loop_form(const registry::Kernel& kernel) {
  const registry::Forms* forms = kernel.forms();
  if (forms == nullptr) return kernel.requested ? Reason::not_ready : Reason::too_short;
  if (forms->all.empty()) return forms->failure;
  return forms->find(Mode::loop) == nullptr ? Reason::graph_slices : Reason::none;
}

/// Whether a node keeps these through a change of its launch is the driver's affair, and they decide what it computes.
bool has_cluster_or_cooperates(const KernelNode& node) {
  const auto attributes = deciding_attributes(node);
  return !attributes || attributes->size() > 1 || attributes->front().value.cooperative != 0;
}

/// Its nodes may then loop, or run in different contexts.
bool make_ordinary(const ProgrammaticEdge& edge) {
  return graph_api().cuGraphRemoveDependencies_v2(edge.graph, &edge.from, &edge.to, &edge.data, 1) == CUDA_SUCCESS &&
         graph_api().cuGraphAddDependencies_v2(edge.graph, &edge.from, &edge.to, nullptr, 1) == CUDA_SUCCESS;
}

bool same_size(const registry::Shape& a, const registry::Shape& b) {
  return a.grid == b.grid && a.block == b.block && a.dynamic_shared_bytes == b.dynamic_shared_bytes;
}

}  // namespace

std::unique_ptr<GraphCopy> GraphCopy::clone(CUgraph graph, const GraphScope& scope) {
  std::unique_ptr<GraphCopy> graph_copy(new GraphCopy(scope));
  CUgraph copy = nullptr;
  if (graph_api().cuGraphClone(&copy, graph) != CUDA_SUCCESS) return nullptr;
  graph_copy->graph_ = copy;
  graph_copy->outline_ = read_outline(copy, scope);
  if (graph_copy->outline_.refusal != Reason::none) return nullptr;
  if (!std::ranges::all_of(graph_copy->outline_.programmatic_edges, make_ordinary)) return nullptr;
  const std::vector<KernelNode>& nodes = graph_copy->nodes();
  graph_copy->originals_.resize(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) graph_copy->indices_[nodes[i].handle] = i;
  return graph_copy;
}

GraphCopy::~GraphCopy() {
  if (graph_ != nullptr && scope_.context->alive) graph_api().cuGraphDestroy(graph_);
}

const Branches& GraphCopy::branches() {
  if (!branches_) branches_ = find_branches(nodes());
  return *branches_;
}

bool GraphCopy::is_intact() const {
  return std::ranges::all_of(nodes(), [](const KernelNode& node) { return node.kernel->is_loaded(); });
}

CUgraphNode GraphCopy::counterpart_of(CUgraphNode node) const {
  for (CUgraph graph : outline_.graphs) {
    CUgraphNode found = nullptr;
    if (graph_api().cuGraphNodeFindInClone(&found, node, graph) == CUDA_SUCCESS) return found;
  }
  return nullptr;
}

GraphCopy::Change GraphCopy::set_launch(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& launch) {
  const auto found = indices_.find(node);
  if (found == indices_.end()) return Change::failed;
  KernelNode& changed = outline_.nodes[found->second];
  if (!changed.kernel->is_loaded() || has_cluster_or_cooperates(changed)) return Change::failed;
  const KernelNode before = changed;
  if (graph_api().cuGraphKernelNodeSetParams(node, &launch) != CUDA_SUCCESS || !read_launch(changed, scope_)) {
    return Change::failed;
  }
  originals_[found->second] = {};
  if (changed.kernel == before.kernel && same_size(changed.shape(), before.shape())) return Change::arguments;
  branches_.reset();
  return changed.kernel == before.kernel ? Change::shape : Change::kernel;
}

void GraphCopy::set_enabled(CUgraphNode node, bool enabled) {
  if (enabled) {
    disabled_.erase(node);
  } else {
    disabled_.insert(node);
  }
  if (const auto found = indices_.find(node); found != indices_.end()) outline_.nodes[found->second].enabled = enabled;
  branches_.reset();
}

std::optional<std::vector<Reason>> GraphCopy::lay_out(const Layout& layout, std::optional<int> priority,
                                                      const JobSource& next_job) {
  std::vector<Reason> reasons;
  for (std::size_t index = 0; index < nodes().size(); ++index) {
    const KernelNode& node = nodes()[index];
    const std::optional<Reason> reason = change(index, layout, next_job);
    if (!reason) return std::nullopt;
    const bool is_changed = reasons.emplace_back(*reason) == Reason::none;
    const bool runs_original = !is_changed || layout.mode() == Mode::priority;
    if (runs_original && std::exchange(originals_[index].is_replaced, false) && !set_original(index, node.launch))
      return std::nullopt;
    if (!set_priority(node.handle, is_changed ? priority : std::nullopt)) return std::nullopt;
  }
  partition_ = layout.partition;
  if (!checkpoints_.place(nodes(), layout.checkpoints, scope_.context->handle)) return std::nullopt;
  return reasons;
}

std::optional<Reason> GraphCopy::change(std::size_t index, const Layout& layout, const JobSource& next_job) {
  if (layout.mode() == Mode::loop) return rewrite(index, layout, next_job);
  const KernelNode& node = nodes()[index];
  if (node.refusal != Reason::none) return node.refusal;
  if (layout.mode() == Mode::native) return Reason::measured_best;
  const auto attributes = deciding_attributes(node);
  if (!attributes) return Reason::launch_attribute;
  const Call call{.function = node.kernel->original, .shape = node.shape(), .attributes = *attributes};
  return layout.mode() == Mode::partition ? confine(index, call, layout) : refusal_to_raise(*node.kernel, call);
}

/// A node that kept a priority from an earlier layout would no longer make way for those that have one now.
bool GraphCopy::set_priority(CUgraphNode node, std::optional<int> priority) {
  if (!priority && !own_priorities_.contains(node)) return true;
  CUkernelNodeAttrValue value{};
  if (!own_priorities_.contains(node)) {
    if (graph_api().cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value) != CUDA_SUCCESS)
      return false;
    own_priorities_[node] = value.priority;
  }
  value.priority = priority ? *priority : own_priorities_.extract(node).mapped();
  return graph_api().cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value) == CUDA_SUCCESS;
}

/// The node goes to the current context. False if that fails, or changes what the node computes.
bool GraphCopy::set_original(std::size_t index, const CUDA_KERNEL_NODE_PARAMS& launch) {
  KernelNode& node = outline_.nodes[index];
  const auto before = deciding_attributes(node);
  CUDA_KERNEL_NODE_PARAMS now{};
  if (!before || graph_api().cuGraphKernelNodeSetParams(node.handle, &launch) != CUDA_SUCCESS ||
      graph_api().cuGraphKernelNodeGetParams(node.handle, &now) != CUDA_SUCCESS) {
    return false;
  }
  if (originals_[index].arguments.is_empty())
    std::tie(node.launch.kernelParams, node.launch.extra) = std::pair(now.kernelParams, now.extra);
  const auto after = deciding_attributes(node);
  return after && after->size() == before->size();
}

std::optional<Reason> GraphCopy::confine(std::size_t index, const Call& call, const Layout& layout) {
  const KernelNode& node = nodes()[index];
  const Reason refusal =
      refusal_to_confine(*node.kernel, call.shape, conditions_of(call, *node.kernel), layout.largest_cluster);
  if (refusal != Reason::none) return refusal;

  CUDA_KERNEL_NODE_PARAMS launch = node.launch;
  launch.func = node.kernel->original;
  launch.kern = nullptr;
  launch.ctx = nullptr;
  originals_[index].is_replaced = true;
  const driver::ContextScope scope(*layout.partition);
  return scope && set_original(index, launch) ? std::optional(Reason::none) : std::nullopt;
}

Reason GraphCopy::rewrite(std::size_t index, const Layout& layout, const JobSource& next_job) {
  const KernelNode& node = nodes()[index];
  registry::Kernel& kernel = *node.kernel;
  if (node.refusal != Reason::none) return node.refusal;
  if (const Reason reason = why_no_loop_form(kernel); reason != Reason::none) return reason;
  const std::optional<std::size_t> lane = layout.by_branch ? branches().of_node.at(index) : 0;
  if (!lane || !layout.lanes[*lane].assignment.is_elastic()) return Reason::alone;
  const auto attributes = deciding_attributes(node);
  if (!attributes) return Reason::launch_attribute;

  const Call call{kernel.original, node.shape(), nullptr, node.launch.kernelParams, node.launch.extra, *attributes};
  const Conditions conditions = conditions_of(call, kernel);
  if (conditions.refusal != Reason::none) return conditions.refusal;
  if (call.shape.grid.size() > device::kMaxWindow) return Reason::launch_shape;
  LoopFit fit = fit_loop({.call = call,
                          .conditions = conditions,
                          .kernel = kernel,
                          .assignment = layout.lanes[*lane].assignment,
                          .table = layout.lanes[*lane].table,
                          .fixed = layout.fixed,
                          .workers = layout.workers,
                          .block_threads = layout.block_threads});
  if (fit.refusal != Reason::none) return fit.refusal;
  if (!save_arguments(index, call, *fit.form)) return Reason::launch_arguments;
  const std::optional<CUdeviceptr> job = next_job();
  if (!job) return Reason::no_memory;
  fit.workers.job = *job;
  mirror_carveout(kernel, conditions.carveout_percent);

  device::LaunchRecord record =
      device::loop_record({call.shape.grid, 0, static_cast<std::uint32_t>(call.shape.grid.size())}, fit.workers);
  const auto& [grid, block, shared_bytes] = fit.physical;
  const CUDA_KERNEL_NODE_PARAMS looped{fit.form->function,
                                       grid.x,
                                       grid.y,
                                       grid.z,
                                       block.x,
                                       block.y,
                                       block.z,
                                       shared_bytes,
                                       originals_[index].arguments.with(&record)};
  originals_[index].is_replaced = true;
  return graph_api().cuGraphKernelNodeSetParams(node.handle, &looped) == CUDA_SUCCESS ? Reason::none
                                                                                      : Reason::launch_refused;
}

bool GraphCopy::save_arguments(std::size_t index, const Call& call, const registry::Form& form) {
  SavedArguments& saved = originals_[index].arguments;
  if (!saved.is_empty()) return true;
  if (!saved.save(call, form)) return false;
  CUDA_KERNEL_NODE_PARAMS& launch = outline_.nodes[index].launch;
  launch.kernelParams = saved.with(nullptr);
  launch.extra = nullptr;
  return true;
}

}  // namespace elastic::launch
