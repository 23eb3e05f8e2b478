// A stream of high priority that is joined to another in every step, as a solver's halo exchange is. It is no server.
#include "../samples/requests.cuh"
#include "../samples/workloads.cuh"

int main(int argc, char** argv) {
  constexpr int kKernelsOfStep = 8;
  const Seconds duration = parse_duration(argc, argv);
  const Workload halo = bandwidth("halo", 31);
  const Workload interior = arithmetic("interior", 24);
  const cudaStream_t urgent = stream_with_priority(-1);
  cudaEvent_t event;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  check(cudaDeviceSynchronize());
  const auto order = [&](cudaStream_t first, cudaStream_t second) {
    check(cudaEventRecord(event, first));
    check(cudaStreamWaitEvent(second, event));
  };
  {
    const Background steps([&](cudaStream_t stream) {
      order(stream, urgent);
      for (int i = 0; i < kKernelsOfStep; ++i) {
        halo.launch(urgent);
        interior.launch(stream);
      }
      order(urgent, stream);
    });
    std::this_thread::sleep_for(duration / 8);
    const Background::Progress before = steps.progress();
    std::this_thread::sleep_for(duration);
    print_figure("joined", steps.speed_since(before), "steps/s");
  }
  std::printf("checksum %016" PRIx64 "\n", checksum(halo) ^ checksum(interior));
}
