// A service answers short requests on a stream of high priority, beside a batch job whose blocks run for milliseconds.
// Priority only lets a request have the next block's place, so it still waits for a block to end.
#include "requests.cuh"
#include "workloads.cuh"

int main(int argc, char** argv) {
  const Seconds duration = parse_duration(argc, argv);
  const Workload request = bandwidth("request", 31);
  const Workload batch = arithmetic("batch", 71, 32768);
  check(cudaDeviceSynchronize());

  const cudaStream_t urgent = stream_with_priority(-1);
  print_latencies("request alone", serve(request.launch, urgent, duration / 8));
  {
    const Background background(batch.launch);
    serve_beside(background, request.launch, urgent, duration);
  }
  std::printf("checksum %016" PRIx64 "\n", checksum(request) ^ checksum(batch));
}
