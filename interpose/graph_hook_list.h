#pragma once

// The rows of hook_list.h for executable graphs. Every call that changes one must be here, or its shadow would go
// stale.

// clang-format off
#define ELASTIC_MIRRORED_GRAPH_CALLS(ONE, BOTH)                              \
  BOTH(cuGraphLaunch, _ptsz, "cuGraphLaunch", 10000, 10000)                  \
  ONE(cuGraphInstantiate, "cuGraphInstantiate", 10000)                       \
  ONE(cuGraphInstantiate_v2, "cuGraphInstantiate", 11000)                    \
  ONE(cuGraphInstantiateWithFlags, "cuGraphInstantiateWithFlags", 11040)     \
  BOTH(cuGraphInstantiateWithParams, _ptsz, "cuGraphInstantiateWithParams", 12000, 12000) \
  ONE(cuGraphExecDestroy, "cuGraphExecDestroy", 10000)                       \
  ONE(cuGraphExecUpdate, "cuGraphExecUpdate", 10020)                         \
  ONE(cuGraphExecUpdate_v2, "cuGraphExecUpdate", 12000)                      \
  ONE(cuGraphExecKernelNodeSetParams, "cuGraphExecKernelNodeSetParams", 10010) \
  ONE(cuGraphExecKernelNodeSetParams_v2, "cuGraphExecKernelNodeSetParams", 12000) \
  ONE(cuGraphExecNodeSetParams, "cuGraphExecNodeSetParams", 12020)           \
  ONE(cuGraphNodeSetEnabled, "cuGraphNodeSetEnabled", 11060)

// After one of these, the program's own executable runs.
#define ELASTIC_UNMIRRORED_GRAPH_CALLS(ONE)                                  \
  ONE(cuGraphExecMemcpyNodeSetParams, "cuGraphExecMemcpyNodeSetParams", 10020) \
  ONE(cuGraphExecMemsetNodeSetParams, "cuGraphExecMemsetNodeSetParams", 10020) \
  ONE(cuGraphExecHostNodeSetParams, "cuGraphExecHostNodeSetParams", 10020)   \
  ONE(cuGraphExecChildGraphNodeSetParams, "cuGraphExecChildGraphNodeSetParams", 11010) \
  ONE(cuGraphExecEventRecordNodeSetEvent, "cuGraphExecEventRecordNodeSetEvent", 11010) \
  ONE(cuGraphExecEventWaitNodeSetEvent, "cuGraphExecEventWaitNodeSetEvent", 11010) \
  ONE(cuGraphExecExternalSemaphoresSignalNodeSetParams, "cuGraphExecExternalSemaphoresSignalNodeSetParams", 11020) \
  ONE(cuGraphExecExternalSemaphoresWaitNodeSetParams, "cuGraphExecExternalSemaphoresWaitNodeSetParams", 11020) \
  ONE(cuGraphExecBatchMemOpNodeSetParams, "cuGraphExecBatchMemOpNodeSetParams", 11070)

#define ELASTIC_GRAPH_CALLS(ONE, BOTH) ELASTIC_MIRRORED_GRAPH_CALLS(ONE, BOTH) ELASTIC_UNMIRRORED_GRAPH_CALLS(ONE)
// clang-format on
