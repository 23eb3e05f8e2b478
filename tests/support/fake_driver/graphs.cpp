// Graphs of kernel and memset nodes.

#include <algorithm>
#include <span>

#include "tests/support/fake_driver/entry.h"
#include "tests/support/fake_driver/graph.h"

namespace fake {
namespace {

Node& add_node(Graph& graph, std::optional<Launch> launch, std::vector<std::size_t> after) {
  static std::uint64_t last_id = 0;
  Node& node = all<Node>().add();
  node.step = {++last_id, std::move(launch), std::move(after)};
  return *graph.nodes.emplace_back(&node);
}

CUgraphNode add_node(CUgraph handle, std::optional<Launch> launch, std::span<const CUgraphNode> dependencies) {
  Graph& graph = all<Graph>().at(handle);
  std::vector<std::size_t> after;
  for (CUgraphNode dependency : dependencies) {
    after.push_back(std::ranges::find(graph.nodes, dependency, &Node::handle) - graph.nodes.begin());
    require(after.back() < graph.nodes.size());
  }
  return add_node(graph, std::move(launch), std::move(after)).handle;
}

Launch& launch_in(CUgraphNode handle) {
  std::optional<Launch>& launch = all<Node>().at(handle).step.launch;
  require(launch.has_value());
  return *launch;
}

}  // namespace

Launch launch_of(const CUDA_KERNEL_NODE_PARAMS* given, const Launch& before) {
  const CUlaunchConfig config{given->gridDimX,  given->gridDimY,  given->gridDimZ,      given->blockDimX,
                              given->blockDimY, given->blockDimZ, given->sharedMemBytes};
  const void* handle = given->func != nullptr ? static_cast<const void*>(given->func) : given->kern;
  const Function* known = all<Function>().find(handle);
  const Function& function = known != nullptr ? *known : function_in(current_context(), handle);
  Launch launch = checked_launch(config, function, given->kernelParams, given->extra);
  launch.cooperative = before.cooperative;
  launch.node_priority = before.node_priority;
  if (launch.cluster.size() == 1) launch.cluster = before.cluster;
  return launch;
}

CUgraph graph_of(const std::vector<Launch>& launches) {
  Graph& graph = all<Graph>().add();
  for (std::size_t i = 0; i < launches.size(); ++i) add_node(graph, launches[i], std::vector(i == 0 ? 0 : 1, i - 1));
  return graph.handle;
}

FAKE_CALL(cuGraphCreate, 10000, (CUgraph * graph), (graph)) { *graph = graph_of({}); }

FAKE_CALL(cuGraphDestroy, 10000, (CUgraph graph), (graph)) {
  for (const Node* node : all<Graph>().at(graph).nodes) all<Node>().remove(node->handle);
  all<Graph>().remove(graph);
}

FAKE_CALL(cuGraphClone, 10000, (CUgraph * clone, CUgraph handle), (clone, handle)) {
  const Graph& original = all<Graph>().at(handle);
  Graph& graph = all<Graph>().add();
  for (const Node* node : original.nodes) {
    add_node(graph, node->step.launch, node->step.after).cloned_from = node->step.node;
  }
  *clone = graph.handle;
}

FAKE_CALL(cuGraphNodeFindInClone, 10000, (CUgraphNode * found, CUgraphNode original, CUgraph clone),
          (found, original, clone)) {
  const std::vector<Node*>& nodes = all<Graph>().at(clone).nodes;
  const auto node = std::ranges::find(nodes, all<Node>().at(original).step.node, &Node::cloned_from);
  require(node != nodes.end());
  *found = (*node)->handle;
}

FAKE_CALL(cuGraphAddKernelNode_v2, 12000,
          (CUgraphNode * node, CUgraph graph, const CUgraphNode* after, std::size_t count,
           const CUDA_KERNEL_NODE_PARAMS* given),
          (node, graph, after, count, given)) {
  *node = add_node(graph, launch_of(given), {after, count});
}

FAKE_CALL(cuGraphAddMemsetNode, 10000, (CUgraphNode * node, CUgraph graph, const CUgraphNode* after, std::size_t count),
          (node, graph, after, count)) {
  *node = add_node(graph, std::nullopt, {after, count});
}

// Last first, because the driver promises no order.
FAKE_CALL(cuGraphGetNodes, 10000, (CUgraph graph, CUgraphNode* handles, std::size_t* count), (graph, handles, count)) {
  const std::vector<Node*>& nodes = all<Graph>().at(graph).nodes;
  require(handles == nullptr || *count >= nodes.size());
  *count = nodes.size();
  for (std::size_t i = 0; handles != nullptr && i < *count; ++i) handles[i] = nodes[*count - 1 - i]->handle;
}

FAKE_CALL(cuGraphGetEdges_v2, 12030,
          (CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* data, std::size_t* count),
          (graph, from, to, data, count)) {
  const std::vector<Node*>& nodes = all<Graph>().at(graph).nodes;
  const std::size_t room = std::exchange(*count, 0);
  for (const Node* node : nodes) {
    for (const std::size_t before : node->step.after) {
      const std::size_t edge = (*count)++;
      if (from == nullptr) continue;
      require(edge < room);
      from[edge] = nodes[before]->handle;
      to[edge] = node->handle;
      data[edge] = {};
    }
  }
}

FAKE_CALL(cuGraphNodeGetType, 10000, (CUgraphNode node, CUgraphNodeType* type), (node, type)) {
  *type = all<Node>().at(node).step.launch ? CU_GRAPH_NODE_TYPE_KERNEL : CU_GRAPH_NODE_TYPE_MEMSET;
}

// No edge is programmatic, so none is replaced.
FAKE_CALL(cuGraphAddDependencies_v2, 12030, (), ()) { require(false); }
FAKE_CALL(cuGraphRemoveDependencies_v2, 12030, (), ()) { require(false); }

// No node is of that type.
FAKE_CALL(cuGraphChildGraphNodeGetGraph, 10000, (), ()) { require(false); }

// It gives only the function, even if the program has never held more than the kernel.
FAKE_CALL(cuGraphKernelNodeGetParams_v2, 12000, (CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* given), (node, given)) {
  Launch& launch = launch_in(node);
  std::vector<void*>& arguments = all<Node>().at(node).arguments;
  arguments.clear();
  for (const auto [offset, bytes] : all<Function>().at(launch.function).code.parameters) {
    arguments.push_back(&launch.arguments[offset]);
  }
  *given = {launch.function, launch.grid.x,  launch.grid.y,  launch.grid.z,
            launch.block.x,  launch.block.y, launch.block.z, launch.dynamic_shared_bytes,
            arguments.data()};
}

FAKE_CALL(cuGraphKernelNodeSetParams_v2, 12000, (CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* given),
          (node, given)) {
  launch_in(node) = launch_of(given, launch_in(node));
  launch_in(node).green = current_green_context();
}

FAKE_CALL(cuGraphKernelNodeGetAttribute, 11000, (CUgraphNode node, CUkernelNodeAttrID id, CUkernelNodeAttrValue* value),
          (node, id, value)) {
  const Launch& launch = launch_in(node);
  *value = {};
  if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY) value->priority = launch.node_priority;
  if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) value->cooperative = launch.cooperative ? 1 : 0;
  if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && launch.cluster.size() > 1) {
    value->clusterDim = {launch.cluster.x, launch.cluster.y, launch.cluster.z};
  }
}

// A priority is recorded, and changes no timing.
FAKE_CALL(cuGraphKernelNodeSetAttribute, 11000,
          (CUgraphNode node, CUkernelNodeAttrID id, const CUkernelNodeAttrValue* value), (node, id, value)) {
  require(id == CU_LAUNCH_ATTRIBUTE_PRIORITY);
  launch_in(node).node_priority = value->priority;
}

}  // namespace fake
