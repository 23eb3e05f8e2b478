// Kernels as users write them, for the interpreter and the GPU. `out` has a word for each thread of the logical grid,
// and a thread that runs a block adds 1 to its word.

#include <elastic/blocks.cuh>

inline __device__ unsigned block_threads() { return blockDim.x * blockDim.y * blockDim.z; }
inline __device__ unsigned thread_number() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

inline __device__ unsigned word_of(uint3 block, const elastic::Blocks& blocks) {
  const dim3 grid = blocks.grid();
  return ((block.z * grid.y + block.y) * grid.x + block.x) * block_threads() + thread_number();
}

extern "C" {

__global__ void counts(int* out, unsigned, elastic::Blocks blocks) {
  for (const uint3 block : blocks) atomicAdd(&out[word_of(block, blocks)], 1);
}

__global__ void counts_without_barriers(int* out, unsigned, elastic::Blocks blocks) {
  elastic::Worker<elastic::Between::nothing> worker(blocks);
  for (const uint3 block : worker) atomicAdd(&out[word_of(block, blocks)], 1);
}

// Without a barrier between logical blocks, a slow thread would read the next block's word.
__global__ void counts_through_shared_memory(int* out, unsigned, elastic::Blocks blocks) {
  __shared__ unsigned words[256];
  for (const uint3 block : blocks) {
    words[thread_number()] = word_of(block, blocks);
    __syncthreads();
    atomicAdd(&out[words[block_threads() - 1 - thread_number()]], 1);
  }
}

__global__ void continues_from(int* out, unsigned limit, elastic::Blocks blocks) {
  for (const uint3 block : blocks) {
    if (word_of(block, blocks) >= limit) continue;
    atomicAdd(&out[word_of(block, blocks)], 1);
  }
}

__global__ void returns_from(int* out, unsigned limit, elastic::Blocks blocks) {
  for (const uint3 block : blocks) {
    if (word_of(block, blocks) >= limit) return;
    atomicAdd(&out[word_of(block, blocks)], 1);
  }
}

// The leader is among those that leave, and they all meet again after the loop.
__global__ void first_threads_break(int* out, unsigned threads, elastic::Blocks blocks) {
  for (const uint3 block : blocks) {
    if (thread_number() < threads) break;
    atomicAdd(&out[word_of(block, blocks)], 1);
  }
  __syncthreads();
}

__global__ void first_threads_break_in_a_worker(int* out, unsigned threads, elastic::Blocks blocks) {
  elastic::Worker worker(blocks);
  for (const uint3 block : worker) {
    if (thread_number() < threads) break;
    atomicAdd(&out[word_of(block, blocks)], 1);
  }
  __syncthreads();
}

__global__ void first_threads_return_before_the_loop(int* out, unsigned threads, elastic::Blocks blocks) {
  elastic::Worker worker(blocks);
  if (thread_number() < threads) return;
  for (const uint3 block : worker) atomicAdd(&out[word_of(block, blocks)], 1);
}

// Word 0 counts the logical threads, and word 1 the physical ones that got past the constructor.
__global__ void sums_after_the_loop(int* out, unsigned, elastic::Blocks blocks) {
  elastic::Worker worker(blocks);
  atomicAdd(&out[1], 1);
  int sum = 0;
  for ([[maybe_unused]] const uint3 block : worker) ++sum;
  atomicAdd(&out[0], sum);
}

__global__ void writes_ids(uint3* out, unsigned first_x, elastic::Blocks blocks) {
  for (const uint3 block : blocks) out[(block.x + blocks.grid().x - first_x) % blocks.grid().x] = block;
}

}  // extern "C"
