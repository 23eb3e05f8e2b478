// The kernels that a pipeline becomes.
#pragma once

#include <elastic/blocks.cuh>
#include <elastic/detail/tiles.cuh>

#include <cstddef>
#include <cstring>

namespace elastic::detail {

inline constexpr unsigned kWarpThreads = 32;

/// A value in the form that shuffles and shared memory take, whatever its type.
template <class T>
struct Words {
  static constexpr unsigned kCount = (sizeof(T) + 3) / 4;
  unsigned words[kCount];
};

template <class T>
__device__ __forceinline__ Words<T> to_words(const T& value) {
  Words<T> raw{};
  memcpy(&raw, &value, sizeof value);
  return raw;
}

template <class T>
__device__ __forceinline__ T from_words(const Words<T>& raw) {
  T value;
  memcpy(&value, &raw, sizeof value);
  return value;
}

/// Leaves the block's total with its first thread.
template <unsigned kThreads, class Work>
__device__ __forceinline__ void add_up_block(const Work& work, typename Work::Total& total) {
  using Raw = Words<typename Work::Total>;
  __shared__ Raw of_warp[kThreads / kWarpThreads];
#pragma unroll
  for (unsigned distance = 1; distance < kWarpThreads; distance *= 2) {
    Raw other = to_words(total);
    for (unsigned& word : other.words) word = __shfl_xor_sync(~0U, word, distance);
    work.add(total, from_words(other));
  }
  if (threadIdx.x % kWarpThreads == 0) of_warp[threadIdx.x / kWarpThreads] = to_words(total);
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned warp = 1; warp < kThreads / kWarpThreads; ++warp) work.add(total, from_words(of_warp[warp]));
}

/// A logical block is a tile.
template <class Tiling, class Work>
__global__ void __launch_bounds__(Tiling::kThreads) fused_map(const Work work, Blocks blocks) {
  Worker<Between::nothing> worker(blocks);
  typename Work::Total nothing;
  for (const uint3 block : worker) run_tile<Tiling>(work, block.x, nothing);
}

/// Logical block b takes tiles b, b + the logical grid, and so on. It has its own total, so it does not matter which
/// worker runs it.
template <class Tiling, class Work>
__global__ void __launch_bounds__(Tiling::kThreads)
    fused_reduce(const Work work, std::size_t tiles, typename Work::Total* totals, Blocks blocks) {
  for (const uint3 block : blocks) {
    typename Work::Total total = work.reduction.identity;
#pragma unroll 1
    for (std::size_t tile = block.x; tile < tiles; tile += blocks.grid().x) run_tile<Tiling>(work, tile, total);
    add_up_block<Tiling::kThreads>(work, total);
    if (threadIdx.x == 0) totals[block.x] = total;
  }
}

}  // namespace elastic::detail
