// Runs one tenant of bench/tenants as a process, and says when each step ended. bench/processes.py drives it.
//   processes_tenant NAME
// It prints "ready" and steps until its input ends. Then it prints "step SECONDS" by CLOCK_MONOTONIC for each step, and
// "checksum WORD".

#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <deque>
#include <future>

#include "tenants/tenant.cuh"

namespace {

__global__ void add_up_words(const unsigned* words, std::size_t count, unsigned* total) {
  unsigned sum = 0;
  for (std::size_t i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
    sum += scramble(words[i] + static_cast<unsigned>(i));
  }
  atomicAdd(total, sum);
}

// Of one more step, from a cleared output, so that a skipped block shows.
unsigned checksum_of(const Tenant& tenant, cudaStream_t stream, unsigned* total) {
  check(cudaMemsetAsync(tenant.output, 0, tenant.words * sizeof(unsigned), stream));
  tenant.step(stream);
  unsigned sum = 0;
  check(cudaMemsetAsync(total, 0, sizeof sum, stream));
  add_up_words<<<1024, kThreads, 0, stream>>>(static_cast<const unsigned*>(tenant.output), tenant.words, total);
  check(cudaMemcpyAsync(&sum, total, sizeof sum, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  check(cudaGetLastError());
  return sum;
}

std::deque<double> step_until_input_ends(const Tenant& tenant, cudaStream_t stream) {
  constexpr std::size_t kQueued = 4;
  std::array<cudaEvent_t, kQueued> events{};
  for (cudaEvent_t& event : events) event = new_event();
  const auto input = std::async(std::launch::async, [] {
    char byte = 0;
    while (::read(STDIN_FILENO, &byte, 1) > 0) {
    }
  });
  std::deque<double> ends;
  for (std::size_t step = 0; input.wait_for(std::chrono::seconds(0)) != std::future_status::ready; ++step) {
    tenant.step(stream);
    check(cudaEventRecord(events[step % kQueued], stream));
    if (step + 1 < kQueued) continue;
    check(cudaEventSynchronize(events[(step + 1) % kQueued]));
    ends.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count());
  }
  return ends;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 || !makers().contains(argv[1])) {
    std::fprintf(stderr, "usage: processes_tenant NAME, where `tenants` lists the names\n");
    return 2;
  }
  const Tenant tenant = makers().at(argv[1]).make();
  unsigned* const total = random_array<unsigned>(1);
  const cudaStream_t stream = new_stream();
  // Kernels are loaded when they are first launched.
  checksum_of(tenant, stream, total);
  std::printf("ready\n");
  std::fflush(stdout);
  const std::deque<double> ends = step_until_input_ends(tenant, stream);
  const unsigned checksum = checksum_of(tenant, stream, total);
  for (const double end : ends) std::printf("step %.6f\n", end);
  std::printf("checksum %08x\n", checksum);
}
