// Two kernels with opposite bottlenecks. Their sizes follow the GPU's, so that a launch takes about a millisecond.
#pragma once

#include <algorithm>

#include "contest.cuh"

constexpr unsigned kBlockThreads = 256;

inline __device__ std::size_t thread_index() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

// Bound by arithmetic: each thread iterates a few quadratic maps and touches memory once.
static __global__ void iterate_maps(float* out, int rounds) {
  constexpr int kMaps = 8;
  const float c = 0.25f * thread_index() / (gridDim.x * blockDim.x);
  float x[kMaps];
  for (int i = 0; i < kMaps; ++i) x[i] = 0.05f * i;
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) {
    for (float& value : x) value = value * value + c;
  }
  float sum = 0;
  for (float value : x) sum += value;
  out[thread_index()] = sum;
}

// Bound by bandwidth: 48 bytes move for every four multiply-adds.
static __global__ void add_scaled(float4* out, const float4* a, const float4* b, float scale) {
  const float4 x = a[thread_index()];
  const float4 y = b[thread_index()];
  out[thread_index()] = {x.x + scale * y.x, x.y + scale * y.y, x.z + scale * y.z, x.w + scale * y.w};
}

static __global__ void fill_sawtooth(float* out, unsigned period) { out[thread_index()] = thread_index() % period; }

// Freed when the program ends.
inline std::span<float> device_array(std::size_t count, unsigned period) {
  float* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(float)));
  fill_sawtooth<<<count / kBlockThreads, kBlockThreads>>>(data, period);
  check(cudaGetLastError());
  return {data, count};
}

inline unsigned sm_count() {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

struct OrdinaryLaunch {
  template <class Kernel, class... Arguments>
  void operator()(Kernel kernel, unsigned blocks, cudaStream_t stream, Arguments... arguments) const {
    kernel<<<blocks, kBlockThreads, 0, stream>>>(arguments...);
  }
};

template <class Launch = OrdinaryLaunch>
Workload arithmetic(const char* name, unsigned blocks_per_sm, int rounds = 512, Launch launch = {}) {
  const unsigned blocks = blocks_per_sm * sm_count();
  const std::span<float> out = device_array(std::size_t{blocks} * kBlockThreads, 1);
  return {name, out, [=](cudaStream_t stream) { launch(iterate_maps, blocks, stream, out.data(), rounds); }};
}

template <class Launch = OrdinaryLaunch>
Workload bandwidth(const char* name, unsigned blocks_per_sm, Launch launch = {}) {
  constexpr unsigned kMostBlocks = 1 << 17;  // three arrays of 512 MiB
  const unsigned blocks = std::min(blocks_per_sm * sm_count(), kMostBlocks);
  const std::size_t count = std::size_t{blocks} * kBlockThreads * 4;
  const std::span<float> out = device_array(count, 1);
  const auto* a = reinterpret_cast<const float4*>(device_array(count, 1009).data());
  const auto* b = reinterpret_cast<const float4*>(device_array(count, 1013).data());
  return {name, out, [=](cudaStream_t stream) {
            launch(add_scaled, blocks, stream, reinterpret_cast<float4*>(out.data()), a, b, 3.0f);
          }};
}
