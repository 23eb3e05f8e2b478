#include "launch/graphs/outline.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "driver/graph_api.h"

namespace elastic::launch {
namespace {

using driver::graph_api;

constexpr int kDeepestChild = 16;

struct Vertex {
  CUgraphNode handle = nullptr;
  std::vector<Vertex*> successors;
  std::size_t waits_for = 0;
  NodeSet ancestors;
};

class Reader {
 public:
  explicit Reader(const GraphScope& scope) : scope_(scope) {}

  Outline read(CUgraph graph) && {
    read_graph(graph, {}, 0);
    return std::move(outline_);
  }

 private:
  bool require(bool condition) {
    if (condition) return true;
    outline_.refusal = Reason::graph_content;
    outline_.may_wait = true;
    return false;
  }

  bool succeeds(CUresult status) { return require(status == CUDA_SUCCESS); }

  std::vector<Vertex> vertices_of(CUgraph graph) {
    std::size_t count = 0;
    if (!succeeds(graph_api().cuGraphGetNodes(graph, nullptr, &count)) || count == 0) return {};
    std::vector<CUgraphNode> handles(count);
    if (!succeeds(graph_api().cuGraphGetNodes(graph, handles.data(), &count))) return {};
    std::vector<Vertex> vertices(handles.size());
    for (std::size_t i = 0; i < handles.size(); ++i) vertices[i].handle = handles[i];
    return vertices;
  }

  void connect(CUgraph graph, std::vector<Vertex>& vertices) {
    std::size_t count = 0;
    if (!succeeds(graph_api().cuGraphGetEdges_v2(graph, nullptr, nullptr, nullptr, &count)) || count == 0) return;
    std::vector<CUgraphNode> from(count);
    std::vector<CUgraphNode> to(count);
    std::vector<CUgraphEdgeData> data(count);
    if (!succeeds(graph_api().cuGraphGetEdges_v2(graph, from.data(), to.data(), data.data(), &count))) return;
    std::unordered_map<CUgraphNode, Vertex*> by_handle;
    for (Vertex& vertex : vertices) by_handle[vertex.handle] = &vertex;
    for (std::size_t i = 0; i < count; ++i) {
      if (data[i].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC && data[i].to_port == 0 &&
          data[i].from_port != CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER) {
        outline_.programmatic_edges.push_back({graph, from[i], to[i], data[i]});
      } else if (data[i].type != CU_GRAPH_DEPENDENCY_TYPE_DEFAULT || data[i].from_port != 0 || data[i].to_port != 0) {
        // It lets a node start when the last block of another has, which means nothing for workers.
        outline_.refusal = Reason::dependent_launch;
      }
      ++by_handle.at(from[i])->successors.emplace_back(by_handle.at(to[i]))->waits_for;
    }
  }

  /// These return the large nodes that have ended once the graph, or the node, has.
  NodeSet read_graph(CUgraph graph, const NodeSet& before, int depth) {
    outline_.graphs.push_back(graph);
    std::vector<Vertex> vertices = vertices_of(graph);
    if (!vertices.empty()) connect(graph, vertices);
    std::vector<Vertex*> ready;
    for (Vertex& vertex : vertices) {
      if (vertex.waits_for == 0) ready.push_back(&vertex);
    }
    NodeSet all = before;
    for (std::size_t next = 0; next < ready.size(); ++next) {
      const Vertex& vertex = *ready[next];
      const NodeSet ended = read_node(graph, vertex.handle, vertex.ancestors | before, depth);
      all |= ended;
      for (Vertex* successor : vertex.successors) {
        successor->ancestors |= ended;
        if (--successor->waits_for == 0) ready.push_back(successor);
      }
    }
    return all;
  }

  NodeSet read_node(CUgraph graph, CUgraphNode handle, const NodeSet& before, int depth) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    succeeds(graph_api().cuGraphNodeGetType(handle, &type));
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) return read_kernel(graph, handle, before);
    if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      CUgraph child = nullptr;
      const bool found =
          require(depth < kDeepestChild) && succeeds(graph_api().cuGraphChildGraphNodeGetGraph(handle, &child));
      return found ? read_graph(child, before, depth + 1) : before;
    }
    if (type == CU_GRAPH_NODE_TYPE_HOST || type == CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT ||
        type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP)
      outline_.may_wait = true;
    require(type < CU_GRAPH_NODE_TYPE_MEM_ALLOC || type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP);
    return before;
  }

  NodeSet read_kernel(CUgraph graph, CUgraphNode handle, NodeSet before) {
    KernelNode node{.graph = graph, .handle = handle, .ancestors = before};
    if (!require(read_launch(node, scope_))) return before;
    CUkernelNodeAttrValue value{};
    succeeds(
        graph_api().cuGraphKernelNodeGetAttribute(handle, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value));
    require(value.deviceUpdatableKernelNode.deviceUpdatable == 0);
    if (succeeds(graph_api().cuGraphKernelNodeGetAttribute(handle, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value)))
      outline_.highest_priority = std::min(outline_.highest_priority, value.priority);
    if (node.is_large() && large_nodes_ < kMostOrderedNodes) {
      node.ordinal = large_nodes_++;
      before.set(*node.ordinal);
    }
    outline_.nodes.push_back(std::move(node));
    return before;
  }

  const GraphScope& scope_;
  Outline outline_;
  std::size_t large_nodes_ = 0;
};

double threads_in(const Launches& launches) {
  return static_cast<double>(launches.shape.grid.size()) * launches.shape.threads() * launches.count;
}

}  // namespace

registry::Shape KernelNode::shape() const {
  return {{launch.gridDimX, launch.gridDimY, launch.gridDimZ},
          {launch.blockDimX, launch.blockDimY, launch.blockDimZ},
          launch.sharedMemBytes};
}

bool KernelNode::is_large() const { return refusal == Reason::none && shape().grid.size() > kernel->context->gpu.sms; }

bool KernelNode::is_in_the_way() const { return refusal == Reason::none && shape().is_wide_for(kernel->context->gpu); }

bool read_launch(KernelNode& node, const GraphScope& scope) {
  CUDA_KERNEL_NODE_PARAMS& launch = node.launch = {};
  if (graph_api().cuGraphKernelNodeGetParams(node.handle, &launch) != CUDA_SUCCESS) return false;
  const bool is_elsewhere = launch.ctx != nullptr && launch.ctx != scope.context->handle;
  node.kernel = is_elsewhere ? scope.registry.find_kernel(nullptr, nullptr, scope.context)
                             : scope.registry.find_kernel(launch.func, launch.kern, scope.context);
  if (!node.kernel) return false;
  node.refusal = node.kernel->module ? Reason::none : Reason::no_ptx;
  if (is_elsewhere) node.refusal = Reason::graph_content;
  return true;
}

Outline read_outline(CUgraph graph, const GraphScope& scope) { return Reader(scope).read(graph); }

std::vector<Launches> take_census(std::span<const KernelNode> nodes, std::span<const Reason> reasons) {
  std::vector<Launches> census;
  std::map<std::tuple<const registry::Kernel*, std::uint64_t, Reason>, std::size_t> places;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const KernelNode& node = nodes[i];
    if (!node.enabled) continue;
    const Reason reason = reasons.empty() ? Reason::none : reasons[i];
    const auto [place, is_new] =
        places.try_emplace({node.kernel.get(), node.shape().grid.size(), reason}, census.size());
    if (node.kernel) node.kernel->note_grid(node.shape().grid);
    if (is_new) census.push_back({node.kernel, node.shape(), reason});
    ++census[place->second].count;
  }
  std::ranges::stable_sort(census, std::greater(), threads_in);
  return census;
}

}  // namespace elastic::launch
