#pragma once

#include <cuda.h>

#include <optional>
#include <vector>

#include "tests/support/fake_driver/objects.h"

namespace fake {

/// A kernel, waits until words are 0, or else a memset, which takes no time.
struct Step {
  std::uint64_t node = 0;  ///< Unlike a handle, it is never reused.
  std::optional<Launch> launch;
  std::vector<CUdeviceptr> words;
  std::vector<std::size_t> after;  ///< Earlier steps of its executable graph.
  CUdeviceptr address = 0;         ///< That it allocates, or without bytes frees.
  std::size_t bytes = 0;
};

struct Graph;

struct Node {
  using Handle = CUgraphNode;
  static constexpr const char* kKind = "graph node";
  Handle handle = nullptr;
  Graph* graph = nullptr;
  Step step;
  std::vector<Node*> dependencies;
  std::uint64_t cloned_from = 0;
  std::vector<void*> arguments;  ///< As last handed out.
};

struct Graph {
  using Handle = CUgraph;
  static constexpr const char* kKind = "graph";
  Handle handle = nullptr;
  std::vector<Node*> nodes;
};

/// Checks the parameters, and keeps the attributes of the launch that they replace.
Launch launch_of(const CUDA_KERNEL_NODE_PARAMS* given, const Launch& before = {});

/// Each comes after those that it depends on.
std::vector<Step> steps_of(CUgraph graph);

/// Records whether it had to wait.
Work wait_for_word(CUstream stream, CUdeviceptr at, cuuint32_t value, const char* record);

/// Takes what the graph's allocations need, and keeps those that it does not free.
void take_graph_memory(const std::vector<Step>& steps, std::uint64_t stream);

/// A chain of these launches.
CUgraph graph_of(const std::vector<Launch>& launches);

}  // namespace fake
