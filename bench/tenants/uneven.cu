// Steps of about 10 ms whose blocks differ in length a thousandfold.

#include "tenant.cuh"

namespace {

// From 1 to `most`, and above n for one index in n.
__device__ unsigned heavy_tailed(unsigned index, unsigned most) { return most / (1 + scramble(index) % most); }

// A block takes a cell of a reacting flow. The few cells in the flame are stiff, and need many small steps.
__global__ void react(float* out, const float* temperatures) {
  const unsigned steps = 48 * heavy_tailed(blockIdx.x, 1024);
  const float step = 1.0f / steps;
  float heat = 1 + temperatures[thread_index()];
  float fuel = 1;
  for (unsigned i = 0; i < steps; ++i) {
    const float burnt = step * fuel * __expf(__fdividef(-2, heat));
    fuel -= burnt;
    heat += 3 * burnt - step * 0.1f * (heat - 1);
  }
  out[thread_index()] = heat;
}

// A block takes a vertex of a graph with a few hubs, and sums the feature vectors of its neighbours.
__global__ void aggregate(float4* out, const float4* features, unsigned vertices) {
  const unsigned degree = 8 * heavy_tailed(blockIdx.x, 1024);
  float4 sum{};
#pragma unroll 4
  for (unsigned edge = 0; edge < degree; ++edge) {
    const float4 other = features[scramble(blockIdx.x * 8191 + edge) % vertices * blockDim.x + threadIdx.x];
    sum = {sum.x + other.x, sum.y + other.y, sum.z + other.z, sum.w + other.w};
  }
  out[thread_index()] = sum;
}

}  // namespace

TENANT(applications, flame) {
  constexpr unsigned kCells = 1 << 17;
  float* out = random_array<float>(kCells * kThreads);
  const float* temperatures = random_array<float>(kCells * kThreads, 1);
  return {out, kCells * kThreads,
          [=](cudaStream_t stream) { react<<<kCells, kThreads, 0, stream>>>(out, temperatures); }};
}

TENANT(applications, hubs) {
  constexpr unsigned kVertices = 1 << 18;
  constexpr unsigned kVectors = 128;
  auto* out = reinterpret_cast<float4*>(random_array<float>(4 * kVertices * kVectors));
  const auto* features = reinterpret_cast<float4*>(random_array<float>(4 * kVertices * kVectors, 1));
  return {out, 4 * kVertices * kVectors,
          [=](cudaStream_t stream) { aggregate<<<kVertices, kVectors, 0, stream>>>(out, features, kVertices); }};
}
