#pragma once

// The rows of hook_list.h for executable graphs. Every call that changes one must be here, or its rewritten graph would
// go stale.

// clang-format off
#define ELASTIC_MIRRORED_GRAPH_CALLS(ONE, BOTH)                              \
  BOTH(cuGraphLaunch, _ptsz, 10000, 10000)                                   \
  ONE(cuGraphInstantiate, 10000)                                             \
  ONE(cuGraphInstantiate_v2, 11000)                                          \
  ONE(cuGraphInstantiateWithFlags, 11040)                                    \
  BOTH(cuGraphInstantiateWithParams, _ptsz, 12000, 12000)                    \
  ONE(cuGraphExecDestroy, 10000)                                             \
  ONE(cuGraphExecUpdate, 10020)                                              \
  ONE(cuGraphExecUpdate_v2, 12000)                                           \
  ONE(cuGraphExecKernelNodeSetParams, 10010)                                 \
  ONE(cuGraphExecKernelNodeSetParams_v2, 12000)                              \
  ONE(cuGraphExecNodeSetParams, 12020)                                       \
  ONE(cuGraphNodeSetEnabled, 11060)

// After one of these, the program's own executable runs.
#define ELASTIC_UNMIRRORED_GRAPH_CALLS(ONE)                                  \
  ONE(cuGraphExecMemcpyNodeSetParams, 10020)                                 \
  ONE(cuGraphExecMemsetNodeSetParams, 10020)                                 \
  ONE(cuGraphExecHostNodeSetParams, 10020)                                   \
  ONE(cuGraphExecChildGraphNodeSetParams, 11010)                             \
  ONE(cuGraphExecEventRecordNodeSetEvent, 11010)                             \
  ONE(cuGraphExecEventWaitNodeSetEvent, 11010)                               \
  ONE(cuGraphExecExternalSemaphoresSignalNodeSetParams, 11020)               \
  ONE(cuGraphExecExternalSemaphoresWaitNodeSetParams, 11020)                 \
  ONE(cuGraphExecBatchMemOpNodeSetParams, 11070)

#define ELASTIC_GRAPH_CALLS(ONE, BOTH) ELASTIC_MIRRORED_GRAPH_CALLS(ONE, BOTH) ELASTIC_UNMIRRORED_GRAPH_CALLS(ONE)
// clang-format on
