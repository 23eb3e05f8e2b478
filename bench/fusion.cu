// What fusing gains.   fusion: both parts.   fusion bandwidth, fusion break-even: one of them.
//
// bandwidth: eight stages as eight launches, one hand-written kernel, Thrust's transform and a fused pipeline.
// break-even: how many stages the GPU needs, transfers included, to be 3, 8 and 31 times as fast as the CPU.

#include <omp.h>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <elastic/fuse.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "check.cuh"

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

template <class T>
T* device_array(std::size_t count) {
  T* array = nullptr;
  check(cudaMalloc(&array, count * sizeof(T)));
  return array;
}

struct MultiplyAdd {
  float factor, term;
  __host__ __device__ float operator()(float x) const { return fmaf(x, factor, term); }
};

struct Sawtooth {
  __host__ __device__ float operator()(std::size_t index) const { return static_cast<float>(index % 1009); }
};

namespace bandwidth {

constexpr std::size_t kCount = std::size_t{1} << 28;
constexpr unsigned kThreads = 256;
constexpr int kRounds = 15;
constexpr int kRunsInRound = 4;

struct EightStages {
  MultiplyAdd stages[8];
  __host__ __device__ float operator()(float x) const {
    for (const MultiplyAdd& stage : stages) x = stage(x);
    return x;
  }
};

template <class Function>
__global__ void map_by_fours(const float4* in, float4* out, Function function) {
  const std::size_t index = std::size_t{blockIdx.x} * kThreads + threadIdx.x;
  const float4 x = in[index];
  out[index] = {function(x.x), function(x.y), function(x.z), function(x.w)};
}

template <class Function>
void launch_by_hand(cudaStream_t stream, const float* in, float* out, Function function) {
  map_by_fours<<<kCount / 4 / kThreads, kThreads, 0, stream>>>(reinterpret_cast<const float4*>(in),
                                                               reinterpret_cast<float4*>(out), function);
  check(cudaGetLastError());
}

struct Contender {
  const char* name;
  std::function<void(float* out)> run;
  std::vector<double> microseconds{};

  double median() const { return microseconds[microseconds.size() / 2]; }
};

// The first run hides the host's time to launch.
double microseconds_per_run(cudaStream_t stream, const Contender& contender, float* out) {
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  contender.run(out);
  check(cudaEventRecord(start, stream));
  for (int run = 0; run < kRunsInRound; ++run) contender.run(out);
  check(cudaEventRecord(end, stream));
  check(cudaEventSynchronize(end));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, end));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(end));
  return 1000.0 * milliseconds / kRunsInRound;
}

void measure(cudaStream_t stream) {
  float* in = device_array<float>(kCount);
  float* out = device_array<float>(kCount);
  float* expected = device_array<float>(kCount);
  const elastic::OnGpu gpu{stream};
  elastic::fuse(Sawtooth{}).run(gpu, kCount, elastic::inputs(elastic::Indices{}), elastic::outputs(in));

  const EightStages all{{{1.5F, 1}, {0.7F, -2}, {1.1F, 3}, {0.9F, -4}, {1.3F, 5}, {0.6F, -6}, {1.7F, 7}, {0.8F, -8}}};
  const auto& [a, b, c, d, e, f, g, h] = all.stages;
  const auto pipeline = elastic::fuse(a, b, c, d, e, f, g, h);
  const auto policy = thrust::cuda::par_nosync.on(stream);
  const auto launch_each = [&](float* to) {
    for (const MultiplyAdd& stage : all.stages) launch_by_hand(stream, &stage == all.stages ? in : to, to, stage);
  };
  const auto run_fused = [&](const elastic::OnGpu& where, float* to) {
    pipeline.run(where, kCount, elastic::inputs(in), elastic::outputs(to));
  };
  Contender contenders[] = {
      {"eight launches", launch_each},
      {"one kernel", [&](float* to) { launch_by_hand(stream, in, to, all); }},
      {"thrust transform", [&](float* to) { thrust::transform(policy, in, in + kCount, to, all); }},
      {"fused", [&](float* to) { run_fused(gpu, to); }},
      {"fused with a share of 1", [&](float* to) {
         run_fused({stream, elastic::share(1)}, to);
       }}};

  launch_each(expected);
  for (const Contender& contender : contenders) {
    check(cudaMemsetAsync(out, 0, kCount * sizeof(float), stream));
    contender.run(out);
    if (!thrust::equal(thrust::cuda::par.on(stream), out, out + kCount, expected)) {
      throw std::runtime_error(std::string(contender.name) + " gave other results");
    }
  }
  for (int round = 0; round < kRounds; ++round) {
    for (Contender& one : contenders) one.microseconds.push_back(microseconds_per_run(stream, one, out));
  }
  for (Contender& one : contenders) {
    std::sort(one.microseconds.begin(), one.microseconds.end());
    std::printf("%s: %.1f us\n", one.name, one.median());
    std::printf("%s, spread: %.1f us\n", one.name, one.microseconds.back() - one.microseconds.front());
  }
  const auto& [launches, by_hand, by_thrust, fused, sized] = contenders;
  for (const Contender* one : {&fused, &sized}) {
    std::printf("%s, speed-up over eight launches: %.2f x\n", one->name, launches.median() / one->median());
    for (const Contender* rival : {&by_hand, &by_thrust}) {
      std::printf("%s, time over %s: %+.2f %%\n", one->name, rival->name, 100 * (one->median() / rival->median() - 1));
    }
  }
  for (float* array : {in, out, expected}) check(cudaFree(array));
}

}  // namespace bandwidth

namespace break_even {

/// Enough independent values to keep a core's vector units busy.
struct alignas(16) Batch {
  float values[64];
};

constexpr std::size_t kBatches = 65536;
constexpr std::size_t kBytes = kBatches * sizeof(Batch);
constexpr double kSpeedups[] = {3, 8, 31};
constexpr Seconds kSearchTime{1.0};

/// Stands for `count` stages of kOperations multiply-adds, as thousands could not be compiled one by one.
template <int kOperations>
struct Stages {
  unsigned count;
  MultiplyAdd operation;

  __host__ __device__ Batch operator()(Batch batch) const {
    for (unsigned stage = 0; stage < count; ++stage) {
      for (float& value : batch.values) {
        for (int done = 0; done < kOperations; ++done) value = operation(value);
      }
    }
    return batch;
  }
};

Batch* pinned_batches() {
  Batch* batches = nullptr;
  check(cudaMallocHost(&batches, kBytes));
  return batches;
}

/// Freed when the program ends.
struct Arrays {
  Batch* in = pinned_batches();
  Batch* from_cpu = pinned_batches();
  Batch* from_gpu = pinned_batches();
  Batch* on_gpu = device_array<Batch>(kBatches);
};

template <class Run>
Seconds best_time(const Run& run) {
  constexpr int kTries = 3;
  Seconds best = Seconds::max();
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const Clock::time_point start = Clock::now();
    run();
    best = std::min<Seconds>(best, Clock::now() - start);
  }
  return best;
}

struct Point {
  unsigned stages;
  Seconds cpu, gpu;

  double speedup() const { return cpu / gpu; }
};

template <int kOperations>
Point time_both(cudaStream_t stream, const Arrays& arrays, unsigned stages) {
  using elastic::inputs, elastic::outputs;
  const auto pipeline = elastic::fuse(Stages<kOperations>{stages, {0.9999F, 0.001F}});
  const Seconds cpu =
      best_time([&] { pipeline.run(elastic::OnCpu{}, kBatches, inputs(arrays.in), outputs(arrays.from_cpu)); });
  const Seconds gpu = best_time([&] {
    check(cudaMemcpyAsync(arrays.on_gpu, arrays.in, kBytes, cudaMemcpyHostToDevice, stream));
    pipeline.run(elastic::OnGpu{stream}, kBatches, inputs(arrays.on_gpu), outputs(arrays.on_gpu));
    check(cudaMemcpyAsync(arrays.from_gpu, arrays.on_gpu, kBytes, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
  });
  return {stages, cpu, gpu};
}

// It takes the last crossing, so that one slow run of the CPU does not count, and interpolates.
void print_crossing(int operations, double speedup, const std::vector<Point>& points) {
  const auto below = std::find_if(points.rbegin(), points.rend(), [&](Point at) { return at.speedup() < speedup; });
  if (below == points.rbegin()) {
    std::printf("M = %d, S = %g, not reached by: %u stages\n", operations, speedup, below->stages);
    return;
  }
  const Point& above = *below.base();
  double stages = above.stages;
  if (below != points.rend()) {
    stages -= (above.stages - below->stages) * (above.speedup() - speedup) / (above.speedup() - below->speedup());
  }
  std::printf("M = %d, S = %g, break-even: %.0f stages\n", operations, speedup, std::ceil(stages));
}

template <int kOperations>
void search(cudaStream_t stream, const Arrays& arrays) {
  const auto deadline = Clock::now() + kSearchTime;
  std::vector<Point> points = {time_both<kOperations>(stream, arrays, 1)};
  const auto is_past_all = [&] { return points.size() > 1 && points.end()[-2].speedup() >= std::end(kSpeedups)[-1]; };
  while (!is_past_all() && Clock::now() + 6 * points.back().cpu < deadline) {
    points.push_back(time_both<kOperations>(stream, arrays, 2 * points.back().stages));
  }
  if (std::memcmp(arrays.from_cpu, arrays.from_gpu, kBytes) != 0) throw std::runtime_error("CPU and GPU disagree");
  for (const Point& at : points) {
    std::printf("M = %d, N = %u, CPU: %.3f ms\n", kOperations, at.stages, 1000 * at.cpu.count());
    std::printf("M = %d, N = %u, GPU with transfers: %.3f ms\n", kOperations, at.stages, 1000 * at.gpu.count());
  }
  for (const double speedup : kSpeedups) print_crossing(kOperations, speedup, points);
}

std::string cpu_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "CPU";
}

void measure(cudaStream_t stream) {
  std::printf("%s: %d threads\n", cpu_name().c_str(), omp_get_max_threads());
  const Arrays arrays;
  elastic::fuse(Sawtooth{})
      .run(elastic::OnCpu{}, kBytes / sizeof(float), elastic::inputs(elastic::Indices{}),
           elastic::outputs(reinterpret_cast<float*>(arrays.in)));
  search<1>(stream, arrays);
  search<2>(stream, arrays);
  search<3>(stream, arrays);
  search<4>(stream, arrays);
}

}  // namespace break_even
}  // namespace

int main(int argc, char** argv) try {
  const std::string part = argc > 1 ? argv[1] : "";
  if (argc > 2 || (!part.empty() && part != "bandwidth" && part != "break-even")) {
    std::fprintf(stderr, "usage: fusion [bandwidth | break-even]\n");
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const elastic::Stream stream;
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, 0));
  std::printf("%s: %d SMs\n", gpu.name, gpu.multiProcessorCount);
  if (part != "break-even") bandwidth::measure(stream);
  if (part != "bandwidth") break_even::measure(stream);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "fusion: %s\n", failure.what());
  return 1;
}
