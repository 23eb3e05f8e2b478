// A fixed amount of arithmetic in one stream and of memory traffic in another, for `elastic compare`.
// It prints only checksums, so its output is the same in every run.
#include <string_view>

#include "workloads.cuh"

namespace {

constexpr long kBatch = 8;

struct Plan {
  long launches = 1000;  // of arithmetic; about 2 s on an H100 with the other stream's
  bool one_stream = false;
};

Plan parse_plan(int argc, char** argv) {
  Plan plan;
  for (int i = 1; i < argc; ++i) {
    if (std::string_view(argv[i]) == "--one-stream") {
      plan.one_stream = true;
      continue;
    }
    char* end = nullptr;
    plan.launches = std::strtol(argv[i], &end, 10);
    if (*end == '\0' && plan.launches > 0 && plan.launches <= 1'000'000) continue;
    std::fprintf(stderr, "usage: %s [--one-stream] [LAUNCHES]   (1 to 1000000)\n", argv[0]);
    std::exit(2);
  }
  return plan;
}

cudaStream_t create_stream() {
  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

// Two batches stay queued, so the stream never runs dry.
void run_launches(const Workload& workload, long launches, cudaStream_t stream) {
  cudaEvent_t batch_done[2];
  for (cudaEvent_t& event : batch_done) check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  for (long launch = 0; launch < launches; ++launch) {
    // The checksum then vouches for the last launch, not for a native one from before the streams competed.
    if (launch + 1 == launches) check(cudaMemsetAsync(workload.output.data(), 0, workload.output.size_bytes(), stream));
    workload.launch(stream);
    check(cudaGetLastError());
    if ((launch + 1) % kBatch != 0) continue;
    const long batch = launch / kBatch;
    check(cudaEventRecord(batch_done[batch % 2], stream));
    check(cudaEventSynchronize(batch_done[(batch + 1) % 2]));
  }
  check(cudaStreamSynchronize(stream));
  for (cudaEvent_t event : batch_done) check(cudaEventDestroy(event));
}

// Copying all of the output to the host would take a good part of the run, and hide the gain.
__global__ void sum_bits(unsigned long long* sum, const float* values, std::size_t count) {
  unsigned long long own = 0;
  for (std::size_t i = thread_index(); i < count; i += std::size_t{gridDim.x} * blockDim.x) {
    own += (2 * i + 1) * __float_as_uint(values[i]);
  }
  atomicAdd(sum, own);
}

void print_checksum(const Workload& workload, long launches) {
  unsigned long long* on_device = nullptr;
  unsigned long long sum = 0;
  check(cudaMalloc(&on_device, sizeof sum));
  check(cudaMemset(on_device, 0, sizeof sum));
  sum_bits<<<sm_count(), kBlockThreads>>>(on_device, workload.output.data(), workload.output.size());
  check(cudaGetLastError());
  check(cudaMemcpy(&sum, on_device, sizeof sum, cudaMemcpyDeviceToHost));
  std::printf("%-11s %7ld launches  checksum %016llx\n", workload.name, launches, sum);
}

}  // namespace

int main(int argc, char** argv) {
  const Plan plan = parse_plan(argc, argv);
  const Workload compute = arithmetic("arithmetic", 256);
  const Workload memory = bandwidth("bandwidth", 1024);
  check(cudaDeviceSynchronize());
  // Its launches are about half as long, and both streams should end together.
  const long memory_launches = 2 * plan.launches;

  if (plan.one_stream) {
    // The default stream has filled the arrays, so any other would be a second.
    run_launches(compute, plan.launches, nullptr);
    run_launches(memory, memory_launches, nullptr);
  } else {
    const auto other = std::async(std::launch::async, run_launches, std::cref(compute), plan.launches, create_stream());
    run_launches(memory, memory_launches, create_stream());
  }
  print_checksum(compute, plan.launches);
  print_checksum(memory, memory_launches);
}
