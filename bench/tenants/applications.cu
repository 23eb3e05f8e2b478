// Steps shaped like those of applications, in the block sizes that such programs tend to use.

#include "stencil.cuh"
#include "tenant.cuh"

namespace {

constexpr unsigned kWarp = 32;

__device__ float sum_over_warp(float value) {
  for (unsigned distance = kWarp / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

__global__ void attract(float4* forces, const float4* bodies, unsigned sources) {
  __shared__ float4 tile[kThreads];
  const float4 own = bodies[thread_index()];
  float4 force{};
  for (unsigned first = 0; first < sources; first += kThreads) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (const float4& other : tile) {
      const float3 apart{other.x - own.x, other.y - own.y, other.z - own.z};
      const float nearness = rsqrtf(apart.x * apart.x + apart.y * apart.y + apart.z * apart.z + 1e-4f);
      const float pull = other.w * nearness * nearness * nearness;
      force = {force.x + pull * apart.x, force.y + pull * apart.y, force.z + pull * apart.z, 0};
    }
    __syncthreads();
  }
  forces[thread_index()] = force;
}

constexpr unsigned kLongestRow = 128;

// A warp takes a row. Rows differ in length, and their columns lie near the diagonal.
__global__ void sparse_product(float* out, const float* values, const unsigned* columns, const float* in,
                               unsigned rows) {
  const unsigned row = thread_index() / kWarp;
  const unsigned length = 1 + scramble(row) % kLongestRow;
  float sum = 0;
  for (unsigned i = threadIdx.x % kWarp; i < length; i += kWarp) {
    sum += values[row * kLongestRow + i] * in[(row + columns[row * kLongestRow + i] % 4096) % rows];
  }
  sum = sum_over_warp(sum);
  if (threadIdx.x % kWarp == 0) out[row] = sum;
}

constexpr int kDimensions = 8;
constexpr int kCentres = 128;
__constant__ float centres[kCentres][kDimensions];

__global__ void find_nearest(unsigned* nearest, const float* points, unsigned count) {
  float point[kDimensions];
  for (int i = 0; i < kDimensions; ++i) point[i] = points[i * count + thread_index()];
  float least = INFINITY;
  unsigned best = 0;
  for (unsigned centre = 0; centre < kCentres; ++centre) {
    float distance = 0;
    for (int i = 0; i < kDimensions; ++i) distance += (point[i] - centres[centre][i]) * (point[i] - centres[centre][i]);
    best = distance < least ? centre : best;
    least = fminf(least, distance);
  }
  nearest[thread_index()] = best;
}

__global__ void count_iterations(unsigned* out, unsigned side) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  const double2 c{3.0 * x / side - 2, 3.0 * y / side - 1.5};
  double2 z{};
  unsigned count = 0;
  for (; count < 512 && z.x * z.x + z.y * z.y < 4; ++count) z = {z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y};
  out[y * side + x] = count;
}

// Follows a chain of slots of an open-addressed table that is three quarters full.
__global__ void probe_table(unsigned* matches, const unsigned* keys, const unsigned* table, unsigned mask) {
  const unsigned key = keys[thread_index()];
  unsigned slot = scramble(key) & mask;
  unsigned probes = 0;
  for (; probes < 16 && table[slot] % 4 != 0 && table[slot] != key; ++probes) slot = (slot + 1) & mask;
  matches[thread_index()] = slot + probes;
}

constexpr unsigned kRowThreads = 1024;

// A block takes a row.
__global__ void softmax_rows(float4* out, const float4* in) {
  __shared__ float sums[kRowThreads / kWarp];
  const float4 raw = in[thread_index()];
  const float4 own{expf(raw.x), expf(raw.y), expf(raw.z), expf(raw.w)};
  const float of_warp = sum_over_warp(own.x + own.y + own.z + own.w);
  if (threadIdx.x % kWarp == 0) sums[threadIdx.x / kWarp] = of_warp;
  __syncthreads();
  const float scale = 1 / sum_over_warp(sums[threadIdx.x % kWarp]);
  out[thread_index()] = {own.x * scale, own.y * scale, own.z * scale, own.w * scale};
}

float4* random_vectors(std::size_t count, unsigned seed = 0) {
  return reinterpret_cast<float4*>(random_array<float>(4 * count, seed));
}

}  // namespace

TENANT(applications, nbody) {
  constexpr unsigned kBodies = 1 << 20;
  float4* forces = random_vectors(kBodies);
  const float4* bodies = random_vectors(kBodies, 1);
  return {forces, 4 * kBodies,
          [=](cudaStream_t stream) { attract<<<kBodies / kThreads, kThreads, 0, stream>>>(forces, bodies, 2048); }};
}

TENANT(applications, heat) {
  constexpr unsigned kSide = 8192;
  float* out = random_array<float>(kSide * kSide);
  float* between = random_array<float>(kSide * kSide);
  const float* in = random_array<float>(kSide * kSide, 1);
  return {out, kSide * kSide, [=](cudaStream_t stream) {
            diffuse_rows(between, in, kSide, 0, kSide, stream);
            diffuse_rows(out, between, kSide, 0, kSide, stream);
          }};
}

TENANT(applications, spmv) {
  constexpr unsigned kRows = 1 << 20;
  float* out = random_array<float>(kRows);
  const float* in = random_array<float>(kRows, 1);
  const float* values = random_array<float>(kRows * kLongestRow, 2);
  const unsigned* columns = random_array<unsigned>(kRows * kLongestRow, 3);
  return {out, kRows, [=](cudaStream_t stream) {
            sparse_product<<<kRows * kWarp / 128, 128, 0, stream>>>(out, values, columns, in, kRows);
          }};
}

TENANT(applications, kmeans) {
  constexpr unsigned kPoints = 1 << 23;
  unsigned* nearest = random_array<unsigned>(kPoints);
  const float* points = random_array<float>(kPoints * kDimensions, 1);
  check(cudaMemcpyToSymbol(centres, points, sizeof centres, 0, cudaMemcpyDeviceToDevice));
  check(cudaDeviceSynchronize());
  return {nearest, kPoints,
          [=](cudaStream_t stream) { find_nearest<<<kPoints / 512, 512, 0, stream>>>(nearest, points, kPoints); }};
}

TENANT(applications, fractal) {
  constexpr unsigned kSide = 4096;
  unsigned* out = random_array<unsigned>(kSide * kSide);
  return {out, kSide * kSide, [=](cudaStream_t stream) {
            count_iterations<<<dim3(kSide / 8, kSide / 8), dim3(8, 8), 0, stream>>>(out, kSide);
          }};
}

TENANT(applications, join) {
  constexpr unsigned kKeys = 1 << 24;
  constexpr unsigned kSlots = 1 << 27;
  unsigned* matches = random_array<unsigned>(kKeys);
  const unsigned* keys = random_array<unsigned>(kKeys, 1);
  const unsigned* table = random_array<unsigned>(kSlots, 2);
  return {matches, kKeys, [=](cudaStream_t stream) {
            probe_table<<<kKeys / kThreads, kThreads, 0, stream>>>(matches, keys, table, kSlots - 1);
          }};
}

TENANT(applications, softmax) {
  constexpr unsigned kRows = 1 << 15;
  float4* out = random_vectors(kRows * kRowThreads);
  const float4* in = random_vectors(kRows * kRowThreads, 1);
  return {out, 4 * kRows * kRowThreads,
          [=](cudaStream_t stream) { softmax_rows<<<kRows, kRowThreads, 0, stream>>>(out, in); }};
}
