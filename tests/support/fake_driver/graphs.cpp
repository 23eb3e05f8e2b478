// Graphs of kernel, wait and memset nodes.

#include <algorithm>
#include <map>
#include <span>

#include "tests/support/fake_driver/entry.h"
#include "tests/support/fake_driver/graph.h"

namespace fake {
namespace {

Node& node_in(CUgraph graph, CUgraphNode handle) {
  Node& node = all<Node>().at(handle);
  require(std::ranges::count(all<Graph>().at(graph).nodes, &node) == 1);
  return node;
}

Node& add_node(CUgraph graph, std::optional<Launch> launch, std::span<const CUgraphNode> after) {
  static std::uint64_t last_id = 0;
  Node& node = all<Node>().add();
  node.step = {++last_id, std::move(launch)};
  node.graph = &all<Graph>().at(graph);
  for (CUgraphNode dependency : after) node.dependencies.push_back(&node_in(graph, dependency));
  return *node.graph->nodes.emplace_back(&node);
}

std::size_t add_step(const Node& node, std::vector<Step>& steps) {
  const auto known = std::ranges::find(steps, node.step.node, &Step::node);
  if (known != steps.end()) return known - steps.begin();
  Step step = node.step;
  for (const Node* dependency : node.dependencies) step.after.push_back(add_step(*dependency, steps));
  steps.push_back(std::move(step));
  return steps.size() - 1;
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
  std::vector<CUgraphNode> last;
  for (const Launch& launch : launches) last = {add_node(graph.handle, launch, last).handle};
  return graph.handle;
}

std::vector<Step> steps_of(CUgraph graph) {
  std::vector<Step> steps;
  for (const Node* node : all<Graph>().at(graph).nodes) add_step(*node, steps);
  return steps;
}

FAKE_CALL(cuGraphCreate, 10000, (CUgraph * graph), (graph)) { *graph = graph_of({}); }

FAKE_CALL(cuGraphDestroy, 10000, (CUgraph graph), (graph)) {
  for (const Node* node : all<Graph>().at(graph).nodes) all<Node>().remove(node->handle);
  all<Graph>().remove(graph);
}

FAKE_CALL(cuGraphClone, 10000, (CUgraph * clone, CUgraph handle), (clone, handle)) {
  const Graph& original = all<Graph>().at(handle);
  require(std::ranges::none_of(original.nodes, [](const Node* node) { return node->step.address != 0; }),
          CUDA_ERROR_NOT_SUPPORTED);
  Graph& graph = all<Graph>().add();
  std::map<const Node*, Node*> clones;
  for (const Node* node : original.nodes) {
    clones[node] = &add_node(graph.handle, node->step.launch, {});
    clones[node]->cloned_from = node->step.node;
  }
  for (const auto& [node, cloned] : clones) {
    for (const Node* dependency : node->dependencies) cloned->dependencies.push_back(clones[dependency]);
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
  *node = add_node(graph, launch_of(given), {after, count}).handle;
}

FAKE_CALL(cuGraphAddMemsetNode, 10000, (CUgraphNode * node, CUgraph graph, const CUgraphNode* after, std::size_t count),
          (node, graph, after, count)) {
  *node = add_node(graph, std::nullopt, {after, count}).handle;
}

FAKE_CALL(cuGraphAddMemAllocNode, 11040,
          (CUgraphNode * node, CUgraph graph, const CUgraphNode* after, std::size_t count,
           CUDA_MEM_ALLOC_NODE_PARAMS* given),
          (node, graph, after, count, given)) {
  Node& added = add_node(graph, std::nullopt, {after, count});
  // It gets the address that the node before it has freed.
  const bool follows_free =
      count == 1 && added.dependencies[0]->step.address != 0 && added.dependencies[0]->step.bytes == 0;
  added.step.address = given->dptr = follows_free ? added.dependencies[0]->step.address : reserve(given->bytesize);
  added.step.bytes = given->bytesize;
  *node = added.handle;
}

FAKE_CALL(cuGraphAddMemFreeNode, 11040,
          (CUgraphNode * node, CUgraph graph, const CUgraphNode* after, std::size_t count, CUdeviceptr address),
          (node, graph, after, count, address)) {
  Node& added = add_node(graph, std::nullopt, {after, count});
  added.step.address = address;
  *node = added.handle;
}

FAKE_CALL(cuGraphMemAllocNodeGetParams, 11040, (CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* given), (node, given)) {
  given->poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, current_context().device};
  given->dptr = all<Node>().at(node).step.address;
  given->bytesize = all<Node>().at(node).step.bytes;
}

FAKE_CALL(cuGraphMemFreeNodeGetParams, 11040, (CUgraphNode node, CUdeviceptr* address), (node, address)) {
  *address = all<Node>().at(node).step.address;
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
    for (const Node* before : node->dependencies) {
      const std::size_t edge = (*count)++;
      if (from == nullptr) continue;
      require(edge < room);
      from[edge] = before->handle;
      to[edge] = node->handle;
      data[edge] = {};
    }
  }
}

FAKE_CALL(cuGraphNodeGetType, 10000, (CUgraphNode node, CUgraphNodeType* type), (node, type)) {
  const Step& step = all<Node>().at(node).step;
  *type = step.launch ? CU_GRAPH_NODE_TYPE_KERNEL : CU_GRAPH_NODE_TYPE_MEMSET;
  if (step.address != 0) *type = step.bytes != 0 ? CU_GRAPH_NODE_TYPE_MEM_ALLOC : CU_GRAPH_NODE_TYPE_MEM_FREE;
}

FAKE_CALL(cuGraphAddBatchMemOpNode, 11070,
          (CUgraphNode * handle, CUgraph graph, const CUgraphNode* after, std::size_t count,
           const CUDA_BATCH_MEM_OP_NODE_PARAMS* batch),
          (handle, graph, after, count, batch)) {
  require(batch->count != 0);
  Node& node = add_node(graph, std::nullopt, {after, count});
  for (const CUstreamBatchMemOpParams& each : std::span(batch->paramArray, batch->count)) {
    require(each.operation == CU_STREAM_MEM_OP_WAIT_VALUE_32 && each.waitValue.flags == CU_STREAM_WAIT_VALUE_EQ);
    node.step.words.push_back(each.waitValue.address);
  }
  *handle = node.handle;
}

FAKE_CALL(cuGraphDestroyNode, 10000, (CUgraphNode handle), (handle)) {
  Node* node = &all<Node>().at(handle);
  for (Node* other : node->graph->nodes) std::erase(other->dependencies, node);
  std::erase(node->graph->nodes, node);
  all<Node>().remove(handle);
}

FAKE_CALL(cuGraphNodeGetDependencies_v2, 12030,
          (CUgraphNode node, CUgraphNode* handles, CUgraphEdgeData* data, std::size_t* count),
          (node, handles, data, count)) {
  const std::vector<Node*>& dependencies = all<Node>().at(node).dependencies;
  require(data == nullptr && (handles == nullptr || *count >= dependencies.size()));
  *count = dependencies.size();
  if (handles != nullptr) std::ranges::transform(dependencies, handles, &Node::handle);
}

FAKE_CALL(cuGraphAddDependencies_v2, 12030,
          (CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, const CUgraphEdgeData* data,
           std::size_t count),
          (graph, from, to, data, count)) {
  for (std::size_t i = 0; i < count; ++i) {
    std::vector<Node*>& dependencies = node_in(graph, to[i]).dependencies;
    require(data == nullptr && std::ranges::count(dependencies, from[i], &Node::handle) == 0);
    dependencies.push_back(&node_in(graph, from[i]));
  }
}

FAKE_CALL(cuGraphRemoveDependencies_v2, 12030,
          (CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, const CUgraphEdgeData* data,
           std::size_t count),
          (graph, from, to, data, count)) {
  for (std::size_t i = 0; i < count; ++i)
    require(data == nullptr && std::erase(node_in(graph, to[i]).dependencies, &node_in(graph, from[i])) == 1);
}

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
