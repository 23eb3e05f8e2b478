#pragma once

#include <cuda.h>

#include "driver/api.h"

#define ELASTIC_GRAPH_FUNCTIONS(X) \
  X(cuGraphAddBatchMemOpNode)      \
  X(cuGraphAddDependencies_v2)     \
  X(cuGraphDestroyNode)            \
  X(cuGraphChildGraphNodeGetGraph) \
  X(cuGraphClone)                  \
  X(cuGraphDestroy)                \
  X(cuGraphExecDestroy)            \
  X(cuGraphExecUpdate)             \
  X(cuGraphGetEdges_v2)            \
  X(cuGraphGetNodes)               \
  X(cuGraphInstantiateWithFlags)   \
  X(cuGraphKernelNodeGetAttribute) \
  X(cuGraphKernelNodeGetParams)    \
  X(cuGraphKernelNodeSetAttribute) \
  X(cuGraphKernelNodeSetParams)    \
  X(cuGraphLaunch)                 \
  X(cuGraphNodeFindInClone)        \
  X(cuGraphNodeGetDependencies_v2) \
  X(cuGraphNodeGetType)            \
  X(cuGraphNodeSetEnabled)         \
  X(cuGraphRemoveDependencies_v2)

namespace elastic::driver {

/// The entry points that only graphs need. Without one of them graphs run native, and the rest of the library works.
struct GraphApi {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define ELASTIC_MEMBER(name) decltype(&::name) name = nullptr;
  ELASTIC_GRAPH_FUNCTIONS(ELASTIC_MEMBER)
#undef ELASTIC_MEMBER
  bool is_complete = true;
};

/// The first call takes the loader's lock.
const GraphApi& graph_api();

}  // namespace elastic::driver
