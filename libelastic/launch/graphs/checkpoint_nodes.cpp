#include "launch/graphs/checkpoint_nodes.h"

#include <algorithm>
#include <utility>

#include "driver/graph_api.h"

namespace elastic::launch {

using driver::graph_api;

bool CheckpointNodes::place(std::span<const KernelNode> nodes, const GraphCheckpoints& wanted, CUcontext context) {
  if (std::exchange(placed_, wanted) == wanted) return true;
  if (!std::ranges::all_of(std::exchange(waits_, {}), remove)) return false;
  const auto wide = static_cast<std::size_t>(std::ranges::count_if(nodes, &KernelNode::is_in_the_way));
  std::size_t passed = 0;
  for (const KernelNode& node : nodes) {
    if (!node.is_in_the_way()) continue;
    // The stream has a checkpoint before the first.
    const bool is_due = passed++ * (wanted.count + 1) >= (waits_.size() + 1) * wide;
    if (is_due && !add_before(node, wanted.at, context)) return false;
  }
  return true;
}

bool CheckpointNodes::add_before(const KernelNode& node, const Checkpoints& checkpoints, CUcontext context) {
  std::vector<CUstreamBatchMemOpParams> operations;
  for (const CUdeviceptr word : checkpoints.words) {
    if (word == 0) continue;
    auto& wait = operations.emplace_back().waitValue;
    wait.operation = CU_STREAM_MEM_OP_WAIT_VALUE_32;
    wait.address = word;
    wait.flags = CU_STREAM_WAIT_VALUE_EQ;
  }
  const CUDA_BATCH_MEM_OP_NODE_PARAMS batch{context, static_cast<unsigned>(operations.size()), operations.data()};

  const driver::GraphApi& api = graph_api();
  std::size_t count = 0;
  if (api.cuGraphNodeGetDependencies_v2(node.handle, nullptr, nullptr, &count) != CUDA_SUCCESS) return false;
  Wait& wait = waits_.emplace_back(Wait{node.graph, node.handle, std::vector<CUgraphNode>(count)});
  CUgraphNode* before = wait.dependencies.data();
  const std::vector kernel(count, node.handle);
  // A chain stays a chain, which the driver runs faster than a graph with forks.
  return (count == 0 ||
          (api.cuGraphNodeGetDependencies_v2(node.handle, before, nullptr, &count) == CUDA_SUCCESS &&
           api.cuGraphRemoveDependencies_v2(node.graph, before, kernel.data(), nullptr, count) == CUDA_SUCCESS)) &&
         api.cuGraphAddBatchMemOpNode(&wait.handle, node.graph, before, count, &batch) == CUDA_SUCCESS &&
         api.cuGraphAddDependencies_v2(node.graph, &wait.handle, &node.handle, nullptr, 1) == CUDA_SUCCESS;
}

bool CheckpointNodes::remove(const Wait& wait) {
  const std::vector kernel(wait.dependencies.size(), wait.kernel);
  return graph_api().cuGraphDestroyNode(wait.handle) == CUDA_SUCCESS &&
         (kernel.empty() || graph_api().cuGraphAddDependencies_v2(wait.graph, wait.dependencies.data(), kernel.data(),
                                                                  nullptr, kernel.size()) == CUDA_SUCCESS);
}

}  // namespace elastic::launch
