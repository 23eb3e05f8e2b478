// One stream uploads large batches and works on them. Another sends requests, whose copies need the same engine.
#include "requests.cuh"
#include "workloads.cuh"

static __global__ void square(float* values) { values[thread_index()] *= values[thread_index()]; }

// Copies its input from pinned memory, and squares it.
static Workload upload_and_square(const char* name, std::size_t count) {
  float* host = nullptr;
  check(cudaMallocHost(&host, count * sizeof(float)));
  for (std::size_t i = 0; i < count; ++i) host[i] = static_cast<float>(i % 1021);
  const std::span<float> values = device_array(count, 1);
  return {name, values, [=](cudaStream_t stream) {
            check(cudaMemcpyAsync(values.data(), host, values.size_bytes(), cudaMemcpyHostToDevice, stream));
            square<<<count / kBlockThreads, kBlockThreads, 0, stream>>>(values.data());
          }};
}

int main(int argc, char** argv) {
  const Seconds duration = parse_duration(argc, argv);
  const Workload request = upload_and_square("request", 1 << 18);
  const Workload batch = upload_and_square("batch", 1 << 26);
  check(cudaDeviceSynchronize());

  const cudaStream_t stream = stream_with_priority(0);
  print_latencies("request alone", serve(request.launch, stream, duration / 8));
  {
    const Background background(batch.launch);
    serve_beside(background, request.launch, stream, duration);
  }
  std::printf("checksum %016" PRIx64 "\n", checksum(request) ^ checksum(batch));
}
