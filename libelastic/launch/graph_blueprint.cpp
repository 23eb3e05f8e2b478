#include "launch/graph_blueprint.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "driver/graph_api.h"
#include "launch/loop.h"
#include "launch/submission.h"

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

bool same_size(const registry::Shape& a, const registry::Shape& b) {
  return a.grid == b.grid && a.block == b.block && a.dynamic_shared_bytes == b.dynamic_shared_bytes;
}

}  // namespace

std::unique_ptr<Blueprint> Blueprint::clone(CUgraph graph, const GraphScope& scope) {
  std::unique_ptr<Blueprint> blueprint(new Blueprint(scope));
  CUgraph copy = nullptr;
  if (graph_api().cuGraphClone(&copy, graph) != CUDA_SUCCESS) return nullptr;
  blueprint->graph_ = copy;
  blueprint->outline_ = read_outline(copy, scope);
  if (blueprint->outline_.refusal != Reason::none) return nullptr;
  const std::vector<KernelNode>& nodes = blueprint->nodes();
  blueprint->originals_.resize(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) blueprint->indices_[nodes[i].handle] = i;
  return blueprint;
}

Blueprint::~Blueprint() {
  if (graph_ != nullptr && scope_.context->alive) graph_api().cuGraphDestroy(graph_);
}

const Branches& Blueprint::branches() {
  if (!branches_) branches_ = find_branches(nodes());
  return *branches_;
}

bool Blueprint::is_intact() const {
  return std::ranges::all_of(nodes(), [](const KernelNode& node) { return node.kernel->is_loaded(); });
}

CUgraphNode Blueprint::counterpart_of(CUgraphNode node) const {
  for (CUgraph graph : outline_.graphs) {
    CUgraphNode found = nullptr;
    if (graph_api().cuGraphNodeFindInClone(&found, node, graph) == CUDA_SUCCESS) return found;
  }
  return nullptr;
}

Blueprint::Change Blueprint::set_launch(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& launch) {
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

void Blueprint::set_enabled(CUgraphNode node, bool enabled) {
  if (enabled) {
    disabled_.erase(node);
  } else {
    disabled_.insert(node);
  }
  if (const auto found = indices_.find(node); found != indices_.end()) outline_.nodes[found->second].enabled = enabled;
  branches_.reset();
}

std::optional<std::vector<Reason>> Blueprint::lay_out(const Layout& layout, bool prioritise,
                                                      const JobSource& next_job) {
  std::vector<Reason> reasons;
  for (std::size_t index = 0; index < nodes().size(); ++index) {
    const KernelNode& node = nodes()[index];
    const bool loops = reasons.emplace_back(rewrite(index, layout, next_job)) == Reason::none;
    CUresult status = CUDA_SUCCESS;
    if (loops && prioritise) {
      const CUkernelNodeAttrValue value{.priority = scope_.context->workspace->highest_priority()};
      status = graph_api().cuGraphKernelNodeSetAttribute(node.handle, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value);
    } else if (!loops && std::exchange(originals_[index].is_replaced, false)) {
      status = graph_api().cuGraphKernelNodeSetParams(node.handle, &node.launch);
    }
    if (status != CUDA_SUCCESS) return std::nullopt;
  }
  return reasons;
}

Reason Blueprint::rewrite(std::size_t index, const Layout& layout, const JobSource& next_job) {
  const KernelNode& node = nodes()[index];
  registry::Kernel& kernel = *node.kernel;
  if (node.refusal != Reason::none) return node.refusal;
  if (const Reason reason = why_no_loop_form(kernel); reason != Reason::none) return reason;
  const std::optional<std::size_t> lane = layout.by_branch ? branches().of_node.at(index) : 0;
  if (!lane || !layout.lanes[*lane].allotment.elastic) return Reason::alone;
  const auto attributes = deciding_attributes(node);
  if (!attributes) return Reason::launch_attribute;

  const Call call{kernel.original, node.shape(), nullptr, node.launch.kernelParams, node.launch.extra, *attributes};
  const Conditions conditions = conditions_of(call, kernel);
  if (conditions.refusal != Reason::none) return conditions.refusal;
  if (call.shape.grid.size() > device::kMaxWindow) return Reason::launch_shape;
  LoopFit fit = fit_loop({.call = call,
                          .conditions = conditions,
                          .kernel = kernel,
                          .allotment = layout.lanes[*lane].allotment,
                          .table = layout.lanes[*lane].table,
                          .fixed = layout.fixed,
                          .workers = layout.workers,
                          .block_threads = layout.block_threads});
  if (fit.refusal != Reason::none) return fit.refusal;
  if (!save_arguments(index, call, *fit.form)) return Reason::launch_shape;
  const std::optional<CUdeviceptr> job = next_job();
  if (!job) return Reason::no_memory;
  fit.workers.job = *job;
  mirror_carveout(kernel, conditions.carveout_percent);

  device::LaunchRecord record =
      device::loop_record({call.shape.grid, 0, static_cast<std::uint32_t>(call.shape.grid.size())}, fit.workers);
  std::vector<void*> arguments = originals_[index].arguments;
  arguments.back() = &record;
  const auto& [grid, block, shared_bytes] = fit.physical;
  const CUDA_KERNEL_NODE_PARAMS looped{fit.form->function, grid.x,          grid.y, grid.z, block.x, block.y, block.z,
                                       shared_bytes,       arguments.data()};
  originals_[index].is_replaced = true;
  return graph_api().cuGraphKernelNodeSetParams(node.handle, &looped) == CUDA_SUCCESS ? Reason::none
                                                                                      : Reason::launch_shape;
}

bool Blueprint::save_arguments(std::size_t index, const Call& call, const registry::Form& form) {
  if (!originals_[index].arguments.empty()) return true;
  Original original{.bytes = std::vector<char>(form.parameter_bytes)};
  if (!gather_arguments(call, form, original.arguments)) return false;
  for (std::size_t i = 0; i < form.parameter_offsets.size(); ++i) {
    std::size_t offset = 0;
    std::size_t size = 0;
    if (driver::api().cuFuncGetParamInfo(call.function, i, &offset, &size) != CUDA_SUCCESS ||
        offset + size > original.bytes.size()) {
      return false;
    }
    original.arguments[i] = std::memcpy(original.bytes.data() + offset, original.arguments[i], size);
  }
  originals_[index] = std::move(original);
  CUDA_KERNEL_NODE_PARAMS& launch = outline_.nodes[index].launch;
  launch.kernelParams = originals_[index].arguments.data();
  launch.extra = nullptr;
  return true;
}

}  // namespace elastic::launch
