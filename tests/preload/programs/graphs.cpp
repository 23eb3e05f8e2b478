// Scenarios about graphs. A node's first argument is its tag, and the tests know which tags are to run.

#include <array>
#include <vector>

#include "tests/preload/programs/arguments.h"
#include "tests/preload/programs/host_clock.h"
#include "tests/preload/programs/program.h"
#include "tests/support/fake_driver/control.h"

namespace program {
namespace {

struct Parameters {
  Parameters(CUfunction function, unsigned tag, unsigned blocks = 20000)
      : arguments{tag}, launch{function, blocks, 1, 1, 256, 1, 1, 0, pointers.data()} {}

  Arguments arguments;
  decltype(arguments.pointers()) pointers = arguments.pointers();
  CUDA_KERNEL_NODE_PARAMS launch;
};

/// A memset, and then kernels with the tags from `tag` on: in a chain, or side by side.
struct Graph {
  Graph(const std::vector<CUfunction>& functions, unsigned tag, bool is_chain = true) {
    check(cuGraphCreate(&handle, 0));
    check(cuGraphAddMemsetNode(&memset, handle, nullptr, 0, nullptr, nullptr));
    for (CUfunction function : functions) {
      CUgraphNode after = is_chain && !nodes.empty() ? nodes.back() : memset;
      const Parameters given(function, tag++);
      check(cuGraphAddKernelNode(&nodes.emplace_back(), handle, &after, 1, &given.launch));
    }
  }

  CUgraphExec instantiate() const {
    CUgraphExec executable = nullptr;
    check(cuGraphInstantiate(&executable, handle, 0));
    return executable;
  }

  CUgraph handle = nullptr;
  CUgraphNode memset = nullptr;
  std::vector<CUgraphNode> nodes;
};

void set(CUgraphExec executable, CUgraphNode node, const Parameters& given) {
  check(cuGraphExecKernelNodeSetParams(executable, node, &given.launch));
}

void update(CUgraphExec executable, const Graph& graph) {
  CUgraphExecUpdateResultInfo result{};
  check(cuGraphExecUpdate(executable, graph.handle, &result));
  check(cuGraphDestroy(graph.handle));
}

/// Keeps `depth` replays queued. With `lifetime`, the executable is replaced after so many.
class Replays {
 public:
  explicit Replays(const Graph& graph) : graph_(graph), executable_(graph.instantiate()) {
    for (CUevent& end : ends_) check(cuEventCreate(&end, CU_EVENT_DISABLE_TIMING));
  }

  CUgraphExec executable() const { return executable_; }

  void top_up() {
    const std::size_t most = count_ + ends_.size();
    while (count_ < most && cuEventQuery(ends_[count_ % ends_.size()]) == CUDA_SUCCESS) {
      check(cuGraphLaunch(executable_, stream_));
      check(cuEventRecord(ends_[count_++ % ends_.size()], stream_));
      if (lifetime_ == 0 || count_ % lifetime_ != 0) continue;
      check(cuGraphExecDestroy(executable_));
      executable_ = graph_.instantiate();
    }
  }

 private:
  Graph graph_;
  CUgraphExec executable_;
  std::size_t lifetime_ = number_option("lifetime", 0);
  CUstream stream_ = create_stream();
  std::vector<CUevent> ends_ = std::vector<CUevent>(number_option("depth", 4));
  std::size_t count_ = 0;
};

}  // namespace

/// Replays after each change, on streams that take turns, without ever waiting.
SCENARIO(graph_changes) {
  open_device();
  const Code code;
  CUfunction plain = code.function("plain");
  const Graph graph({plain, plain}, 1);
  CUgraphExec executable = graph.instantiate();
  const std::array streams = {create_stream(), create_stream()};
  auto replay = [&, turn = 0U]() mutable { check(cuGraphLaunch(executable, streams[turn++ % 2])); };
  replay();
  set(executable, graph.nodes[0], {plain, 3, 777});
  replay();
  check(cuGraphNodeSetEnabled(executable, graph.nodes[1], 0));
  replay();
  check(cuGraphNodeSetEnabled(executable, graph.nodes[1], 1));
  update(executable, Graph({plain, plain}, 4));
  replay();
  check(cuGraphExecMemsetNodeSetParams(executable, graph.memset, nullptr, nullptr));
  replay();
  update(executable, Graph({plain, plain}, 6));
  replay();
  replay();
  set(executable, graph.nodes[1], {plain, 8});
  replay();
  check(cuGraphExecDestroy(executable));
  check(cuCtxSynchronize());
}

/// A chain of four long kernels, in step with the host's clock. Its last node is now and then disabled for a moment.
SCENARIO(graph_tenant) {
  const HostClock clock(open_device());
  const Code code;
  const Graph graph(std::vector(4, code.function("arithmetic")), 1);
  Replays replays(graph);
  for (int round = 1; !is_told_to_stop(); ++round) {
    replays.top_up();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (round % 100 != 0) continue;
    for (const unsigned enabled : {0, 1})
      check(cuGraphNodeSetEnabled(replays.executable(), graph.nodes.back(), enabled));
  }
  check(cuCtxSynchronize());
}

/// The node's kernel is replaced, and its module unloaded.
SCENARIO(graph_outlives_module) {
  open_device();
  const Code first;
  const Code second;
  const Graph graph({first.function("plain"), second.function(option("beside", "plain"))}, 1);
  CUgraphExec executable = graph.instantiate();
  CUstream stream = create_stream();
  check(cuGraphLaunch(executable, stream));
  set(executable, graph.nodes[0], {second.function("other"), 3});
  check(cuCtxSynchronize());
  first.unload();
  check(cuGraphLaunch(executable, stream));
  check(cuCtxSynchronize());
  check(cuDevicePrimaryCtxReset(0));
  check(cuGraphExecDestroy(executable));
}

/// Each executable is destroyed while it is queued. There are more of them than jobs.
SCENARIO(graph_churn) {
  open_device();
  const Code code;
  const Graph graph({code.function("plain")}, 1);
  const std::array streams = {create_stream(), create_stream()};
  for (int round = 0; round < number_option("rounds", 1); ++round) {
    CUgraphExec executable = graph.instantiate();
    check(cuGraphLaunch(executable, streams[round % 2]));
    check(cuGraphExecDestroy(executable));
    if (round % 10 == 9) check(cuCtxSynchronize());
  }
  check(cuCtxSynchronize());
}

/// No change brings anything that may wait, unless the kernel that is named does.
SCENARIO(launch_after_graph_changes) {
  open_device();
  const Code code;
  const Graph graph({code.function("plain")}, 1);
  CUgraphExec executable = graph.instantiate();
  check(cuGraphExecMemsetNodeSetParams(executable, graph.memset, nullptr, nullptr));
  set(executable, graph.nodes[0], {code.function(option("kernel")), 2, 1});
  CUstream stream = create_stream();
  check(cuGraphLaunch(executable, stream));
  Launch(code, "arithmetic").run(create_stream());
  Launch(code, "signals").run(create_stream());
  check(cuCtxSynchronize());
}

/// Two kernels compete as the `branches` of one graph, which a third joins, or in the graphs of two `streams`.
SCENARIO(graph_compete) {
  open_device();
  const Code code;
  CUfunction first = code.function("arithmetic");
  CUfunction second = code.function(option("second", "bandwidth"));
  std::vector<Replays> all;
  if (option("where") == "branches") {
    const Graph graph({first, second}, 1, false);
    CUgraphNode join = nullptr;
    const Parameters given(code.function("plain"), 3);
    check(cuGraphAddKernelNode(&join, graph.handle, graph.nodes.data(), graph.nodes.size(), &given.launch));
    all.emplace_back(graph);
  } else {
    all.emplace_back(Graph({first, code.function("arithmetic_too")}, 1));
    all.emplace_back(Graph({second}, 3));
  }
  do {
    for (Replays& replays : all) replays.top_up();
    check(fakePassTime(500));
  } while (!is_told_to_stop());
  check(cuCtxSynchronize());
}

}  // namespace program
