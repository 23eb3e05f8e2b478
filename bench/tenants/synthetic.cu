// Kernels with one known bottleneck each.

#include "tenant.cuh"

namespace {

template <class T, int kChains>
__global__ void multiply_add(float* out, int rounds) {
  T chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = threadIdx.x * T(1e-3) + i;
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) {
    for (T& value : chains) value = value * T(0.999) + T(0.5);
  }
  T sum = 0;
  for (const T value : chains) sum += value;
  out[thread_index()] = static_cast<float>(sum);
}

template <class T, int kChains>
Tenant arithmetic(unsigned blocks) {
  float* out = random_array<float>(blocks * kThreads);
  return {out, blocks * kThreads,
          [=](cudaStream_t stream) { multiply_add<T, kChains><<<blocks, kThreads, 0, stream>>>(out, 512); }};
}

__global__ void scaled_sum(float4* out, const float4* a, const float4* b) {
  const float4 x = a[thread_index()];
  const float4 y = b[thread_index()];
  out[thread_index()] = {x.x + 3 * y.x, x.y + 3 * y.y, x.z + 3 * y.z, x.w + 3 * y.w};
}

Tenant streaming(unsigned blocks) {
  const std::size_t count = std::size_t{blocks} * kThreads * 4;
  const auto array = [count](unsigned seed) { return reinterpret_cast<float4*>(random_array<float>(count, seed)); };
  float4* out = array(0);
  const float4* a = array(1);
  const float4* b = array(2);
  return {out, count, [=](cudaStream_t stream) { scaled_sum<<<blocks, kThreads, 0, stream>>>(out, a, b); }};
}

__global__ void chase(unsigned* out, const unsigned* table) {
  unsigned place = thread_index();
  for (unsigned hop = 0; hop < 8; ++hop) place = place * 2654435761U + table[place * 2246822519U >> 4] + hop;
  out[thread_index()] = place;
}

constexpr int kTile = 16;

__global__ void tiled_product(float* c, const float* a, const float* b, int side) {
  __shared__ float tile_a[kTile][kTile];
  __shared__ float tile_b[kTile][kTile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int column = blockIdx.x * kTile + x;
  const int row = blockIdx.y * kTile + y;
  float sum = 0;
  for (int first = 0; first < side; first += kTile) {
    tile_a[y][x] = a[row * side + first + x];
    tile_b[y][x] = b[(first + y) * side + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += tile_a[y][k] * tile_b[k][x];
    __syncthreads();
  }
  c[row * side + column] = sum;
}

}  // namespace

TENANT(synthetic, fma) { return arithmetic<float, 8>(56000); }
TENANT(synthetic, dfma) { return arithmetic<double, 4>(40000); }
TENANT(synthetic, triad) { return streaming(1 << 18); }
TENANT(synthetic, brief) { return streaming(1 << 14); }

TENANT(synthetic, gather) {
  constexpr unsigned kBlocks = 30000;
  unsigned* out = random_array<unsigned>(kBlocks * kThreads);
  const unsigned* table = random_array<unsigned>(1 << 28);
  return {out, kBlocks * kThreads, [=](cudaStream_t stream) { chase<<<kBlocks, kThreads, 0, stream>>>(out, table); }};
}

TENANT(synthetic, tiled) {
  constexpr int kSide = 2048;
  float* c = random_array<float>(kSide * kSide);
  const float* a = random_array<float>(kSide * kSide, 1);
  const float* b = random_array<float>(kSide * kSide, 2);
  return {c, kSide * kSide, [=](cudaStream_t stream) {
            tiled_product<<<dim3(kSide / kTile, kSide / kTile), dim3(kTile, kTile), 0, stream>>>(c, a, b, kSide);
          }};
}
