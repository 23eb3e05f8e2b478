// Times graph replays: two streams that each replay a graph, then one graph with two branches, then a tiny graph.
// Run it with and without the library.
#include "../samples/workloads.cuh"

namespace {

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

// Each workload's step becomes a branch. The first one's output stands for all.
Workload as_graph(const char* name, const std::vector<Workload>& branches) {
  const cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0));
  for (const Workload& branch : branches) {
    check(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
    branch.launch(stream);
    check(cudaStreamEndCapture(stream, &graph));
  }
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph, 0));
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
  return {name, branches.front().output, [=](cudaStream_t on) { check(cudaGraphLaunch(executable, on)); }};
}

}  // namespace

int main(int argc, char** argv) {
  const Seconds duration = parse_duration(argc, argv);
  const Workload computing = arithmetic("arithmetic", 256);
  const Workload moving = bandwidth("bandwidth", 1024);
  run_contest({as_graph(computing.name, {computing}), as_graph(moving.name, {moving})}, duration);

  // The warm-up outlasts the second for which a stream still counts the last one as company.
  const Seconds warm_up = Seconds(1) + duration;
  for (const Workload& graph :
       {as_graph("unlike", {computing, moving}), as_graph("alike", {computing, arithmetic("", 256)}),
        as_graph("tiny", {arithmetic("", 1)})}) {
    print_row("one graph", graph, measure_speed(graph, warm_up, duration / 2));
  }
}
