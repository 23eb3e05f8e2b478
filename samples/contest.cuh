// Runs workloads on a stream each, first one at a time and then all at once, and prints how fast each went.
#pragma once

#include <cuda_runtime.h>

#include <chrono>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <future>
#include <span>
#include <vector>

using Seconds = std::chrono::duration<double>;

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);  // other threads may be inside the runtime
}

struct Workload {
  const char* name;
  std::span<float> output;                   // on the device; every launch writes all of it
  std::function<void(cudaStream_t)> launch;  // queues one step
};

// Launches per second, counted from the end of the warm-up. Two batches stay queued, so the stream never runs dry.
inline double measure_speed(const Workload& workload, Seconds warm_up, Seconds duration) {
  constexpr int kBatch = 8;
  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  cudaEvent_t batch_done[2];
  for (cudaEvent_t& event : batch_done) check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));

  long batches = 0;
  auto run_for = [&](Seconds span) {
    const auto start = std::chrono::steady_clock::now();
    const long first = batches;
    Seconds elapsed{};
    do {
      for (int i = 0; i < kBatch; ++i) workload.launch(stream);
      check(cudaGetLastError());
      check(cudaEventRecord(batch_done[batches % 2], stream));
      check(cudaEventSynchronize(batch_done[++batches % 2]));
      elapsed = std::chrono::steady_clock::now() - start;
    } while (elapsed < span);
    return (batches - first) * kBatch / elapsed.count();
  };
  run_for(warm_up);
  const double speed = run_for(duration);

  // Clear the output under load, so that the checksum vouches for launches made while the streams still compete.
  check(cudaMemsetAsync(workload.output.data(), 0, workload.output.size_bytes(), stream));
  workload.launch(stream);
  check(cudaStreamSynchronize(stream));
  for (cudaEvent_t event : batch_done) check(cudaEventDestroy(event));
  check(cudaStreamDestroy(stream));
  return speed;
}

// FNV-1a over the output's bits.
inline std::uint64_t checksum(const Workload& workload) {
  std::vector<std::uint32_t> words(workload.output.size());
  check(cudaMemcpy(words.data(), workload.output.data(), workload.output.size_bytes(), cudaMemcpyDeviceToHost));
  std::uint64_t hash = 0xcbf29ce484222325;
  for (std::uint32_t word : words) hash = (hash ^ word) * 0x100000001b3;
  return hash;
}

inline void print_row(const char* phase, const Workload& workload, double speed) {
  std::printf("%-9s %-11s %10.1f launches/s  checksum %016" PRIx64 "\n", phase, workload.name, speed,
              checksum(workload));
}

// The programs' one argument: how long each measurement lasts.
inline Seconds parse_duration(int argc, char** argv) {
  if (argc == 1) return Seconds(2);
  char* end = nullptr;
  const double seconds = std::strtod(argv[1], &end);
  if (argc == 2 && *end == '\0' && seconds > 0 && seconds <= 3600) return Seconds(seconds);
  std::fprintf(stderr, "usage: %s [SECONDS]   (above 0, at most 3600)\n", argv[0]);
  std::exit(2);
}

inline void run_contest(const std::vector<Workload>& workloads, Seconds duration) {
  check(cudaDeviceSynchronize());
  for (const Workload& workload : workloads) {
    print_row("alone", workload, measure_speed(workload, duration / 4, duration / 2));
  }

  std::vector<std::future<double>> speeds;
  for (const Workload& workload : workloads) {
    speeds.push_back(std::async(std::launch::async, measure_speed, std::cref(workload), duration * 1.5, duration));
  }
  for (const auto& speed : speeds) speed.wait();
  for (std::size_t i = 0; i < workloads.size(); ++i) print_row("together", workloads[i], speeds[i].get());
}
