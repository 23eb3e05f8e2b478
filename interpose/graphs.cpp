// The calls that make, change, launch and destroy executable graphs.

#include <cstddef>

#include "interpose/memory.h"

namespace elastic::interpose {
namespace {

using launch::Graphs;
using runtime::Runtime;

/// Once the executable has been made from the graph, or updated to it.
void learn_memory(const Interception& next, CUgraphExec executable, CUgraph graph, std::uint64_t flags = 0) {
  with_memory(next, [&](limits::MemoryKeeper& keeper) {
    keeper.graphs().learn(executable, graph, (flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0);
  });
}

/// Tells what a call did. A graph with a kernel comes after a load, which has made the runtime.
template <class Tell>
CUresult told(const Interception& next, CUresult status, const Tell& tell) {
  if (status == CUDA_SUCCESS && next.existing_runtime() != nullptr) {
    next.with_runtime([&](Runtime& runtime) { tell(runtime.graphs()); });
  }
  return status;
}

template <class Tell, class... Arguments>
CUresult follow(Hook hook, const Tell& tell, Arguments... arguments) {
  const Interception next(hook);
  return told(next, next(arguments...), tell);
}

CUresult launch_graph(Hook hook, CUgraphExec executable, CUstream stream) {
  const Interception next(hook);
  const auto route = [&](Runtime& runtime, launch::Native native) {
    return runtime.graphs().launch(executable, next.named(stream), native);
  };
  return with_graph_memory(next, executable, stream, true, [&] {
    return next.launch({next.named(stream), executable}, route, executable, stream);
  });
}

CUresult instantiated(const Interception& next, CUresult status, CUgraphExec* executable, CUgraph graph,
                      std::uint64_t flags) {
  if (status == CUDA_SUCCESS) learn_memory(next, *executable, graph, flags);
  return told(next, status, [&](Graphs& graphs) { graphs.instantiated(*executable, graph, flags); });
}

template <class... Rest>
CUresult instantiate(Hook hook, std::uint64_t flags, CUgraphExec* executable, CUgraph graph, Rest... rest) {
  const Interception next(hook);
  return instantiated(next, next(executable, graph, rest...), executable, graph, flags);
}

CUresult instantiate_with(Hook hook, CUgraphExec* executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* given) {
  if (given == nullptr || (given->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) == 0) {
    return instantiate(hook, given == nullptr ? 0 : given->flags, executable, graph, given);
  }
  const Interception next(hook);
  const CUresult status =
      next.in_stream(next.named(given->hUploadStream), [&] { return next(executable, graph, given); });
  // The upload has taken the graph's memory, and its launch fails if that is too much.
  if (instantiated(next, status, executable, graph, given->flags) == CUDA_SUCCESS)
    with_memory(next, [](limits::MemoryKeeper& keeper) { keeper.graphs().refresh(); });
  return status;
}

template <class... Rest>
CUresult update(Hook hook, CUgraphExec executable, CUgraph graph, Rest... rest) {
  const Interception next(hook);
  const CUresult status = next(executable, graph, rest...);
  if (status == CUDA_SUCCESS) learn_memory(next, executable, graph);
  return told(next, status, [&](Graphs& graphs) { graphs.updated(executable, graph); });
}

/// The versions of a kernel node's parameters differ only in that the first lacks the last two.
template <class Given>
CUDA_KERNEL_NODE_PARAMS launch_of(const Given& given) {
  CUDA_KERNEL_NODE_PARAMS launch{given.func,         given.gridDimX,  given.gridDimY,  given.gridDimZ,
                                 given.blockDimX,    given.blockDimY, given.blockDimZ, given.sharedMemBytes,
                                 given.kernelParams, given.extra};
  if constexpr (requires { given.kern; }) {
    launch.kern = given.kern;
    launch.ctx = given.ctx;
  }
  return launch;
}

template <class Given>
CUresult set_kernel(Hook hook, CUgraphExec executable, CUgraphNode node, const Given* given) {
  const auto tell = [&](Graphs& graphs) { graphs.set_launch(executable, node, launch_of(*given)); };
  return follow(hook, tell, executable, node, given);
}

// Each of them takes at most four pointers, which travel in registers, so one signature forwards them all.
CUresult change_otherwise(Hook hook, CUgraphExec executable, void* a, void* b, void* c) {
  const auto tell = [&](Graphs& graphs) {
    graphs.changed_otherwise(executable, hook == Hook::for_cuGraphExecChildGraphNodeSetParams);
  };
  return follow(hook, tell, executable, a, b, c);
}

}  // namespace

ELASTIC_HOOK(cuGraphLaunch, (CUgraphExec executable, CUstream stream)) {
  return launch_graph(Hook::for_cuGraphLaunch, executable, stream);
}

ELASTIC_HOOK(cuGraphLaunch_ptsz, (CUgraphExec executable, CUstream stream)) {
  return launch_graph(Hook::for_cuGraphLaunch_ptsz, executable, stream);
}

ELASTIC_HOOK(cuGraphInstantiate,
             (CUgraphExec * executable, CUgraph graph, CUgraphNode* culprit, char* log, std::size_t bytes)) {
  return instantiate(Hook::for_cuGraphInstantiate, 0, executable, graph, culprit, log, bytes);
}

ELASTIC_HOOK(cuGraphInstantiate_v2,
             (CUgraphExec * executable, CUgraph graph, CUgraphNode* culprit, char* log, std::size_t bytes)) {
  return instantiate(Hook::for_cuGraphInstantiate_v2, 0, executable, graph, culprit, log, bytes);
}

ELASTIC_HOOK(cuGraphInstantiateWithFlags, (CUgraphExec * executable, CUgraph graph, unsigned long long flags)) {
  return instantiate(Hook::for_cuGraphInstantiateWithFlags, flags, executable, graph, flags);
}

ELASTIC_HOOK(cuGraphInstantiateWithParams,
             (CUgraphExec * executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* given)) {
  return instantiate_with(Hook::for_cuGraphInstantiateWithParams, executable, graph, given);
}

ELASTIC_HOOK(cuGraphInstantiateWithParams_ptsz,
             (CUgraphExec * executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* given)) {
  return instantiate_with(Hook::for_cuGraphInstantiateWithParams_ptsz, executable, graph, given);
}

ELASTIC_HOOK(cuGraphExecDestroy, (CUgraphExec executable)) {
  const Interception next(Hook::for_cuGraphExecDestroy);
  if (next.existing_runtime() != nullptr) {
    next.with_runtime([&](Runtime& runtime) {
      runtime.graphs().forget(executable);
      if (runtime.memory() != nullptr) runtime.memory()->graphs().forget(executable);
    });
  }
  return next(executable);
}

ELASTIC_HOOK(cuGraphExecUpdate,
             (CUgraphExec executable, CUgraph graph, CUgraphNode* culprit, CUgraphExecUpdateResult* result)) {
  return update(Hook::for_cuGraphExecUpdate, executable, graph, culprit, result);
}

ELASTIC_HOOK(cuGraphExecUpdate_v2, (CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* result)) {
  return update(Hook::for_cuGraphExecUpdate_v2, executable, graph, result);
}

ELASTIC_HOOK(cuGraphExecKernelNodeSetParams,
             (CUgraphExec executable, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v1* given)) {
  return set_kernel(Hook::for_cuGraphExecKernelNodeSetParams, executable, node, given);
}

ELASTIC_HOOK(cuGraphExecKernelNodeSetParams_v2,
             (CUgraphExec executable, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v2* given)) {
  return set_kernel(Hook::for_cuGraphExecKernelNodeSetParams_v2, executable, node, given);
}

ELASTIC_HOOK(cuGraphExecNodeSetParams, (CUgraphExec executable, CUgraphNode node, CUgraphNodeParams* given)) {
  const auto tell = [&](Graphs& graphs) {
    if (given->type != CU_GRAPH_NODE_TYPE_KERNEL)
      return graphs.changed_otherwise(executable, given->type == CU_GRAPH_NODE_TYPE_GRAPH);
    graphs.set_launch(executable, node, launch_of(given->kernel));
  };
  return follow(Hook::for_cuGraphExecNodeSetParams, tell, executable, node, given);
}

ELASTIC_HOOK(cuGraphNodeSetEnabled, (CUgraphExec executable, CUgraphNode node, unsigned enabled)) {
  const auto tell = [&](Graphs& graphs) { graphs.set_enabled(executable, node, enabled != 0); };
  return follow(Hook::for_cuGraphNodeSetEnabled, tell, executable, node, enabled);
}

#define ELASTIC_ONE(symbol, ...)                                              \
  ELASTIC_HOOK(symbol, (CUgraphExec executable, void* a, void* b, void* c)) { \
    return change_otherwise(Hook::for_##symbol, executable, a, b, c);         \
  }
ELASTIC_UNMIRRORED_GRAPH_CALLS(ELASTIC_ONE)

}  // namespace elastic::interpose
