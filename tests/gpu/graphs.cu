// What programs do with graphs. Each case passes natively.
#include "company.cuh"

extern "C" __global__ void add(int* out, char unused, int amount) {
  out[blockIdx.x * blockDim.x + threadIdx.x] += amount + unused;
}
extern "C" __global__ void triple(int* out, char, int) { out[blockIdx.x * blockDim.x + threadIdx.x] *= 3; }

namespace {

constexpr int kThreads = 64;
constexpr int kElements = kBlocks * kThreads;

template <class Queue>
cudaGraph_t capture(const Queue& queue) {
  const cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  queue(stream);
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaStreamDestroy(stream));
  return graph;
}

cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph, flags));
  return executable;
}

cudaGraph_t empty_graph() {
  cudaGraph_t graph = nullptr;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}

cudaGraph_t adding(int* out, int amount) {
  return capture([=](cudaStream_t stream) { add<<<kBlocks, kThreads, 0, stream>>>(out, 0, amount); });
}

void replay(cudaGraphExec_t executable, cudaStream_t stream, int times = 1) {
  for (int i = 0; i < times; ++i) OK(cudaGraphLaunch(executable, stream));
}

void expect_all(const int* out, int value, int count = kElements) {
  expect(out, count, [=](size_t) { return value; });
}

/// The parameters of a node that runs `add` or `triple`.
struct Step {
  int* out;
  int amount;
  void (*kernel)(int*, char, int) = add;
  unsigned blocks = kBlocks;
  char zero = 0;
  void* arguments[3] = {&out, &zero, &amount};
  cudaKernelNodeParams launch{reinterpret_cast<void*>(kernel), blocks, kThreads, 0, arguments, nullptr};
};

cudaGraphNode_t append(cudaGraph_t graph, const Step& step, cudaGraphNode_t after = nullptr) {
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddKernelNode(&node, graph, &after, after == nullptr ? 0 : 1, &step.launch));
  return node;
}

void set(cudaGraphExec_t executable, cudaGraphNode_t node, const Step& step) {
  OK(cudaGraphExecKernelNodeSetParams(executable, node, &step.launch));
}

void update(cudaGraphExec_t executable, cudaGraph_t graph) {
  cudaGraphExecUpdateResultInfo result{};
  OK(cudaGraphExecUpdate(executable, graph, &result));
  OK(cudaGraphDestroy(graph));
}

template <class Work>
int repeat_for(int milliseconds, const Work& work) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
  int times = 0;
  for (; std::chrono::steady_clock::now() < end; ++times) work();
  return times;
}

}  // namespace

CASE(graph_captured) {
  int* out = zeros(kElements);
  const cudaGraph_t graph = capture([=](cudaStream_t stream) {
    OK(cudaMemsetAsync(out, 0, kElements * sizeof(int), stream));
    add<<<kBlocks, kThreads, 0, stream>>>(out, 0, 2);
    triple<<<kBlocks, kThreads, 0, stream>>>(out, 0, 0);
    add<<<kBlocks, kThreads, 0, stream>>>(out, 1, 0);
  });
  const cudaGraphExec_t executable = instantiate(graph);
  OK(cudaGraphDestroy(graph));
  for (cudaStream_t stream : {new_stream(), cudaStreamLegacy, cudaStreamPerThread}) replay(executable, stream, 3);
  OK(cudaGraphExecDestroy(executable));
  expect_all(out, 7);
}

CASE(graph_hand_built) {
  int* out = zeros(kElements);
  const cudaGraph_t graph = empty_graph();
  const cudaGraphNode_t node = append(graph, {out, 5});
  const cudaGraphExec_t executable = instantiate(graph);
  // This does not concern the executable.
  OK(cudaGraphKernelNodeSetParams(node, &static_cast<const Step&>(Step{out, 100}).launch));
  replay(executable, new_stream(), 4);
  expect_all(out, 20);

  cudaKernelNodeParams seen{};
  OK(cudaGraphKernelNodeGetParams(node, &seen));
  REQUIRE(seen.func == reinterpret_cast<void*>(add) && seen.gridDim.x == kBlocks && seen.sharedMemBytes == 0);
  REQUIRE(*static_cast<int*>(seen.kernelParams[2]) == 100);
}

CASE(graph_with_children) {
  int* out = zeros(kElements);
  const cudaGraph_t graph = empty_graph();
  cudaGraphNode_t first, second;
  OK(cudaGraphAddChildGraphNode(&first, graph, nullptr, 0, adding(out, 1)));
  const cudaGraphNode_t middle = append(graph, {out, 0, triple}, first);
  OK(cudaGraphAddChildGraphNode(&second, graph, &middle, 1, adding(out, 2)));
  const cudaGraphExec_t executable = instantiate(graph);
  const cudaStream_t stream = new_stream();
  replay(executable, stream, 2);
  expect_all(out, 20);
  OK(cudaGraphExecChildGraphNodeSetParams(executable, second, adding(out, 7)));
  replay(executable, stream);
  expect_all(out, 70);
}

CASE(graph_node_updates) {
  int* out = zeros(kElements);
  const cudaGraph_t graph = empty_graph();
  const cudaGraphNode_t node = append(graph, {out, 1});
  const cudaGraphExec_t executable = instantiate(graph);
  const cudaStream_t stream = new_stream();
  for (int amount = 1; amount <= 100; ++amount) {
    set(executable, node, {out, amount});
    replay(executable, stream);
  }
  set(executable, node, {out, 0, triple});
  replay(executable, stream);
  set(executable, node, {out, 1, add, 500});
  replay(executable, stream);
  Step last{out, 10};
  cudaGraphNodeParams generic{};
  generic.type = cudaGraphNodeTypeKernel;
  generic.kernel = {last.launch.func, kBlocks, kThreads, 0, last.arguments, nullptr};
  OK(cudaGraphExecNodeSetParams(executable, node, &generic));
  replay(executable, stream);
  expect(out, kElements, [](size_t i) { return 15160 + (i < 500 * kThreads); });
}

CASE(graph_whole_updates) {
  int* out = zeros(kElements);
  const cudaGraph_t graph = empty_graph();
  const cudaGraphNode_t node = append(graph, {out, 0});
  const cudaGraphExec_t executable = instantiate(graph);
  const cudaStream_t streams[] = {new_stream(), new_stream()};
  for (int amount = 1; amount <= 100; ++amount) {
    update(executable, adding(out, amount));
    replay(executable, streams[amount % 2]);
  }
  const cudaGraph_t longer = adding(out, 1000);
  append(longer, {out, 1000});
  cudaGraphExecUpdateResultInfo result{};
  REQUIRE(cudaGraphExecUpdate(executable, longer, &result) != cudaSuccess && cudaGetLastError() != cudaSuccess);
  replay(executable, streams[0]);
  set(executable, node, {out, 0, triple});
  replay(executable, streams[1]);
  expect_all(out, 3 * 5150);
}

CASE(graph_disabled_nodes) {
  int* out = zeros(kElements);
  const auto build = [out](int first, int second, cudaGraphNode_t* nodes) {
    const cudaGraph_t graph = empty_graph();
    nodes[0] = append(graph, {out, first});
    nodes[1] = append(graph, {out, second}, nodes[0]);
    return graph;
  };
  cudaGraphNode_t nodes[2], others[2];
  const cudaGraphExec_t executable = instantiate(build(1, 10, nodes));
  const cudaStream_t stream = new_stream();
  OK(cudaGraphNodeSetEnabled(executable, nodes[0], 0));
  replay(executable, stream);
  set(executable, nodes[0], {out, 2});
  replay(executable, stream);
  expect_all(out, 20);
  OK(cudaGraphNodeSetEnabled(executable, nodes[0], 1));
  OK(cudaGraphNodeSetEnabled(executable, nodes[1], 0));
  replay(executable, stream);
  expect_all(out, 22);
  update(executable, build(100, 1000, others));
  replay(executable, stream);
  expect_all(out, 122);
}

CASE(graph_clones_run_at_once) {
  constexpr int kClones = 4;
  int* out = zeros(kClones * kElements);
  const cudaGraph_t graph = empty_graph();
  const cudaGraphNode_t node = append(graph, {out, 1});
  std::vector<std::thread> threads;
  for (int i = 0; i < kClones; ++i) {
    cudaGraph_t clone;
    cudaGraphNode_t cloned;
    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphNodeFindInClone(&cloned, node, clone));
    const cudaGraphExec_t executable = instantiate(clone);
    set(executable, cloned, {out + i * kElements, 1});
    threads.emplace_back([=] { replay(executable, new_stream(), 500); });
  }
  for (std::thread& thread : threads) thread.join();
  expect_all(out, 500, kClones * kElements);
}

// Each reads first and writes late, so launches that overlap lose counts.
extern "C" __global__ void add_late(int* out, const int* also) {
  const int before = out[blockIdx.x];
  delay(200000);
  out[blockIdx.x] = before + 1 + *also;
}

CASE(graph_keeps_its_order_across_streams) {
  constexpr int kFew = 300;
  int *out = zeros(kFew), *also = zeros(1);
  const auto build = [=](cudaGraphNode_t& node, cudaMemsetParams& fill) {
    const cudaGraph_t graph = capture([=](cudaStream_t stream) { add_late<<<kFew, 1, 0, stream>>>(out, also); });
    fill = {also, 0, 0, 4, 1, 1};
    OK(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
    return graph;
  };
  cudaGraphNode_t node, other;
  cudaMemsetParams fill;
  const cudaGraphExec_t executable = instantiate(build(node, fill));
  const cudaStream_t streams[] = {new_stream(), new_stream(), new_stream()};
  for (int i = 0; i < 200; ++i) {
    // The first ends the use of a shadow, and the second allows it again.
    if (i % 5 == 2) OK(cudaGraphExecMemsetNodeSetParams(executable, node, &fill));
    if (i % 5 == 4) update(executable, build(other, fill));
    replay(executable, streams[i % 3]);
  }
  expect_all(out, 200, kFew);
}

CASE(graph_destroyed_in_flight) {
  constexpr int kStreams = 4;
  constexpr int kRounds = 800;
  int* out = zeros(kStreams * kElements);
  std::vector<cudaStream_t> streams;
  std::vector<cudaGraph_t> graphs;
  for (int i = 0; i < kStreams; ++i) {
    streams.push_back(new_stream());
    graphs.push_back(adding(out + i * kElements, 1));
  }
  for (int i = 0; i < kStreams * kRounds; ++i) {
    const cudaGraphExec_t executable = instantiate(graphs[i % kStreams]);
    replay(executable, streams[i % kStreams], 2);
    OK(cudaGraphExecDestroy(executable));
  }
  expect_all(out, 2 * kRounds, kStreams * kElements);
}

CASE(graph_releases_user_objects) {
  static std::atomic<int> released;
  int* out = zeros(kElements);
  const auto owning = [out] {
    const cudaGraph_t graph = adding(out, 1);
    cudaUserObject_t object;
    OK(cudaUserObjectCreate(
        &object, nullptr, [](void*) { ++released; }, 1, cudaUserObjectNoDestructorSync));
    OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    return graph;
  };
  const auto settles_at = [](int count) {
    OK(cudaDeviceSynchronize());
    for (int tries = 0; tries < 100 && released < count; ++tries) pause_for(10);
    return released == count;
  };
  const cudaGraph_t graph = owning();
  const cudaGraphExec_t executable = instantiate(graph);
  OK(cudaGraphDestroy(graph));
  replay(executable, nullptr);
  REQUIRE(settles_at(0));
  update(executable, owning());
  replay(executable, nullptr);
  OK(cudaDeviceSynchronize());
  OK(cudaGraphExecDestroy(executable));
  REQUIRE(settles_at(2));
  expect_all(out, 2);
}

static void add_one_in_clusters(int* out, cudaStream_t stream) {
  int has_clusters = 0;
  OK(cudaDeviceGetAttribute(&has_clusters, cudaDevAttrClusterLaunch, 0));
  cudaLaunchAttribute pairs{};
  pairs.id = cudaLaunchAttributeClusterDimension;
  pairs.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{kBlocks + 1, kThreads, 0, stream, &pairs, has_clusters != 0 ? 1U : 0U};
  OK(cudaLaunchKernelEx(&config, add, out, char{0}, 1));
}

CASE(graph_with_native_parts) {
  int* out = zeros(kElements + kThreads);
  const cudaStream_t stream = new_stream();
  replay(instantiate(capture([=](cudaStream_t captured) {
           void* scratch;
           OK(cudaMallocAsync(&scratch, 64, captured));
           add<<<kBlocks, kThreads, 0, captured>>>(out, 0, 1);
           OK(cudaFreeAsync(scratch, captured));
         })),
         stream, 2);
  replay(instantiate(adding(out, 10), cudaGraphInstantiateFlagDeviceLaunch), stream, 2);
  static std::atomic<int> calls;
  replay(instantiate(capture([=](cudaStream_t captured) {
           add<<<kBlocks, kThreads, 0, captured>>>(out, 0, 99);
           OK(cudaLaunchHostFunc(
               captured, [](void*) { ++calls; }, nullptr));
           Step step{out, 0};
           OK(cudaLaunchCooperativeKernel(step.launch.func, 8, kThreads, step.arguments, 0, captured));
           add_one_in_clusters(out, captured);
         })),
         stream, 2);
  expect_all(out, 222);
  REQUIRE(calls == 2);
}

extern "C" __global__ void triple_after_last(int* out) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  out[blockIdx.x * blockDim.x + threadIdx.x] *= 3;
}

CASE(graph_with_programmatic_edges) {
  int major = 0;
  OK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  if (major < 9) skip("no programmatic dependent launch");
  int* out = zeros(kElements);
  const auto steps = [=](cudaStream_t stream) {
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{kBlocks, kThreads, 0, stream, &early, 1};
    add<<<kBlocks, kThreads, 0, stream>>>(out, 0, 1);
    OK(cudaLaunchKernelEx(&config, triple_after_last, out));
  };
  const cudaStream_t stream = new_stream();
  replay(instantiate(capture(steps)), stream, 2);
  steps(stream);
  expect_all(out, 39);
}

extern "C" __global__ void wait_for_signal(const int* signal, int* out) { *out = await(signal, 1); }

// Making, changing or destroying a shadow must not wait for the kernel that spins.
CASE(graph_beside_a_waiting_kernel) {
  int *out = zeros(kElements), *saw_signal = zeros(1);
  const cudaStream_t waiter = new_stream(), stream = new_stream();
  const cudaGraph_t graph = empty_graph();
  const cudaGraphNode_t node = append(graph, {out, 0});
  replay(instantiate(graph), stream);
  int* signal = zeros(1);
  wait_for_signal<<<1, 1, 0, waiter>>>(signal, saw_signal);
  const cudaGraphExec_t executable = instantiate(graph);
  replay(executable, waiter);
  set(executable, node, {out, 1});
  replay(executable, waiter);
  OK(cudaGraphExecDestroy(executable));
  add<<<1, 1, 0, stream>>>(signal, 0, 1);
  expect_all(saw_signal, 1, 1);
  expect_all(out, 1);
}

CASE(graph_during_a_capture) {
  int* out = zeros(kElements);
  const cudaStream_t stream = new_stream();
  const cudaGraph_t graph = adding(out, 1);
  replay(instantiate(graph), stream);
  const cudaGraphExec_t executable = instantiate(graph);
  const cudaGraph_t later = capture([=](cudaStream_t captured) {
    replay(executable, stream, 20);
    add<<<kBlocks, kThreads, 0, captured>>>(out, 0, 100);
  });
  replay(instantiate(later), stream);
  expect_all(out, 121);
}

CASE(graph_across_resets) {
  for (int round = 0; round < 2; ++round) {
    int* out = zeros(kElements);
    replay(instantiate(adding(out, 1)), new_stream(), 3);
    expect_all(out, 3);
    OK(cudaDeviceReset());
  }
}

CASE(graph_replays_compete) {
  const auto compete = [](void (*queue)(int*, cudaStream_t), int* counts, int elements) {
    const cudaGraphExec_t executable = instantiate(capture([=](cudaStream_t stream) {
      queue(counts, stream);
      queue(counts, stream);
    }));
    return [=] {
      const cudaStream_t stream = new_stream();
      const int rounds = repeat_for(2000, [=] {
        replay(executable, stream, 4);
        OK(cudaStreamSynchronize(stream));
      });
      expect_all(counts, 8 * rounds, elements);
    };
  };
  const auto slow = compete(queue_slow, zeros(kSlowElements), kSlowElements);
  const auto wide = compete(queue_wide, zeros(kWideElements), kWideElements);
  std::thread other(slow);
  wide();
  other.join();
}

CASE(graph_branches) {
  int *slow = zeros(kSlowElements), *wide = zeros(kWideElements);
  const cudaGraph_t graph = empty_graph();
  cudaGraphNode_t node;
  OK(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0,
                                capture([=](cudaStream_t stream) { queue_slow(slow, stream); })));
  OK(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, capture([=](cudaStream_t stream) {
    queue_wide(wide, stream);
    queue_wide(wide, stream);
  })));
  const cudaGraphExec_t executable = instantiate(graph);
  const cudaStream_t stream = new_stream();
  const int rounds = repeat_for(2000, [=] {
    replay(executable, stream, 4);
    OK(cudaStreamSynchronize(stream));
  });
  expect_all(slow, 4 * rounds, kSlowElements);
  expect_all(wide, 8 * rounds, kWideElements);
}
