// Many launches on streams that come and go. It prints the process's memory and the device's as it goes:
//   soak [LAUNCHES]

#include <cuda_runtime.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "check.cuh"

namespace {

constexpr long kLaunchesPerStream = 100;

__global__ void count(unsigned long long* launches) {
  if (blockIdx.x == 0 && threadIdx.x == 0) atomicAdd(launches, 1);
}

void print_memory(long launches) {
  long pages = 0;
  long resident = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  std::printf("%ld launches: host %ld KiB, device %zu KiB\n", launches, resident * sysconf(_SC_PAGESIZE) >> 10,
              (total - free) >> 10);
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  const long rounds = (argc > 1 ? std::atol(argv[1]) : 10'000'000) / kLaunchesPerStream;
  unsigned long long* counter = nullptr;
  check(cudaMalloc(&counter, sizeof *counter));
  check(cudaMemset(counter, 0, sizeof *counter));
  std::array<cudaStream_t, 4> streams{};
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));
  for (long round = 1; round <= rounds; ++round) {
    for (long i = 0; i < kLaunchesPerStream; ++i) count<<<200, 32, 0, streams[i % streams.size()]>>>(counter);
    cudaStream_t& oldest = streams[round % streams.size()];
    check(cudaStreamDestroy(oldest));
    check(cudaStreamCreate(&oldest));
    if (round * 5 % rounds < 5) print_memory(round * kLaunchesPerStream);
  }
  unsigned long long counted = 0;
  check(cudaMemcpy(&counted, counter, sizeof counted, cudaMemcpyDeviceToHost));
  return counted == static_cast<unsigned long long>(rounds * kLaunchesPerStream) ? 0 : 1;
}
