// Executable graphs.

#include <algorithm>
#include <set>

#include "tests/support/fake_driver/entry.h"
#include "tests/support/fake_driver/graph.h"

namespace fake {
namespace {

struct Executable {
  using Handle = CUgraphExec;
  static constexpr const char* kKind = "executable graph";
  Handle handle = nullptr;
  std::vector<Step> steps;
  std::set<std::uint64_t> disabled;
  MarkerPointer last_end;
};

Step& step_of(CUgraphExec executable, CUgraphNode node) {
  std::vector<Step>& steps = all<Executable>().at(executable).steps;
  const auto step = std::ranges::find(steps, all<Node>().at(node).step.node, &Step::node);
  require(step != steps.end());
  return *step;
}

/// Each step has a queue of its own, so that branches overlap. All graphs share one stream id.
MarkerPointer run_step(const Step& step, bool enabled, std::vector<MarkerPointer> after, CUstream stream) {
  Stream lane{.context = stream_of(stream).context, .role = "graph"};
  submit(lane, {std::move(after)});
  for (const CUdeviceptr word : step.words) submit(lane, wait_for_word(stream, word, 0, "wait node"));
  if (enabled && step.launch) run(*step.launch, lane);
  return submit(lane, {});
}

}  // namespace

FAKE_CALL(cuGraphInstantiateWithFlags, 11040, (CUgraphExec * handle, CUgraph graph), (handle, graph)) {
  forbid_unless_relaxed(current_context());
  std::vector<Step> steps = steps_of(graph);
  Executable& executable = all<Executable>().add();
  executable.steps = std::move(steps);
  *handle = executable.handle;
}

FAKE_CALL(cuGraphExecDestroy, 10000, (CUgraphExec handle), (handle)) { all<Executable>().remove(handle); }

FAKE_CALL(cuGraphExecUpdate_v2, 12000, (CUgraphExec handle, CUgraph graph), (handle, graph)) {
  std::vector<Step>& steps = all<Executable>().at(handle).steps;
  const std::vector<Step> given = steps_of(graph);
  const auto matches = [](const Step& step, const Step& other) {
    return step.after == other.after && step.words == other.words &&
           step.launch.has_value() == other.launch.has_value() &&
           (!step.launch || step.launch->green == other.launch->green);
  };
  require(std::ranges::equal(steps, given, matches), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i].launch = given[i].launch;
}

FAKE_CALL(cuGraphExecKernelNodeSetParams_v2, 12000,
          (CUgraphExec handle, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* given), (handle, node, given)) {
  std::optional<Launch>& launch = step_of(handle, node).launch;
  require(launch.has_value());
  launch = launch_of(given, *launch);
}

FAKE_CALL(cuGraphExecMemsetNodeSetParams, 10020, (CUgraphExec handle, CUgraphNode node), (handle, node)) {
  require(!step_of(handle, node).launch);
}

FAKE_CALL(cuGraphNodeSetEnabled, 11060, (CUgraphExec handle, CUgraphNode node, unsigned enabled),
          (handle, node, enabled)) {
  std::set<std::uint64_t>& disabled = all<Executable>().at(handle).disabled;
  disabled.insert(step_of(handle, node).node);
  if (enabled != 0) disabled.erase(step_of(handle, node).node);
}

FAKE_STREAM_CALL(cuGraphLaunch, 10000, (CUgraphExec handle, CUstream stream_handle), (handle, stream_handle)) {
  Executable& executable = all<Executable>().at(handle);
  Stream& stream = stream_of(stream_handle);
  take_graph_memory(executable.steps, stream.id);
  const MarkerPointer start = submit(stream, {std::vector(executable.last_end ? 1 : 0, executable.last_end)});
  std::vector<MarkerPointer> ends;
  for (const Step& step : executable.steps) {
    std::vector after{start};
    for (const std::size_t before : step.after) after.push_back(ends[before]);
    ends.push_back(run_step(step, !executable.disabled.contains(step.node), std::move(after), stream_handle));
  }
  executable.last_end = submit(stream, {std::move(ends)});
}

}  // namespace fake
