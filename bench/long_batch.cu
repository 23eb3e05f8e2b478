// Requests of many kernels that each fill the GPU, beside a batch job that repeats one long kernel with short blocks.
#include "../samples/requests.cuh"
#include "../samples/workloads.cuh"

int main(int argc, char** argv) {
  constexpr int kKernelsOfRequest = 20;
  const Seconds duration = parse_duration(argc, argv);
  const Workload layer = bandwidth("request", 31);
  const Workload batch = arithmetic("batch", 1200, 2048);
  check(cudaDeviceSynchronize());
  const auto request = [&](cudaStream_t stream) {
    for (int i = 0; i < kKernelsOfRequest; ++i) layer.launch(stream);
  };

  const cudaStream_t urgent = stream_with_priority(-1);
  print_latencies("request alone", serve(request, urgent, duration / 8));
  {
    const Background background(batch.launch);
    serve_beside(background, request, urgent, duration);
    const Background::Progress before = background.progress();
    std::this_thread::sleep_for(duration / 2);
    print_figure("background without requests", background.speed_since(before), "steps/s");
  }
  std::printf("checksum %016" PRIx64 "\n", checksum(layer) ^ checksum(batch));
}
