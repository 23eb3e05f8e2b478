// Kernels that look as if they waited or diverged, each with the proof that it does not. tests/sass/near_misses.cu has
// the nearest kernels for which the proofs fail.
#include "case.cuh"

// A work queue. The loop's own add moves the counter towards a bound that does not change, so a thread that runs alone
// ends.
extern "C" __global__ void ticket_per_thread(int* next, int* out, int tasks) {
  for (int task; (task = atomicAdd(next, 1)) < tasks;) out[task] += task + 1;
}
CASE(ticket_per_thread) {
  const int tasks = kBlocks * 100;
  int* out = zeros(tasks);
  ticket_per_thread<<<kBlocks, 64>>>(zeros(1), out, tasks);
  expect(out, tasks, [](size_t i) { return i + 1; });
}

// The same proof, with the ticket handed to the block through shared memory.
extern "C" __global__ void ticket_per_block(int* next, int* out, int tasks) {
  __shared__ int task;
  while (true) {
    if (threadIdx.x == 0) task = atomicAdd(next, 1);
    __syncthreads();
    const int mine = task;
    __syncthreads();
    if (mine >= tasks) break;
    out[mine * 64 + threadIdx.x] += mine + 1;
  }
}
CASE(ticket_per_block) {
  const int tasks = kBlocks * 3;
  int* out = zeros(tasks * 64);
  ticket_per_block<<<kBlocks, 64>>>(zeros(1), out, tasks);
  expect(out, tasks * 64, [](size_t i) { return i / 64 + 1; });
}

// A block sweeps its row until nothing changes. Every address is rows + 64 * blockIdx.x + (0 to 63), so in a grid of
// one dimension, which the launch shows, no other block writes what it reads.
extern "C" __global__ void converge_own_row(int* rows) {
  int* row = rows + blockIdx.x * size_t{64};
  const unsigned at = threadIdx.x % 64;
  row[at] = (at + blockIdx.x) % 64 + blockIdx.x;
  __syncthreads();
  bool changed;
  do {
    const int right = row[(at + 1) % 64];
    changed = right > row[at];
    __syncthreads();
    if (changed) row[at] = right;
  } while (__syncthreads_or(changed));
}
CASE(converge_own_row) {
  int* rows = zeros(kBlocks * 64);
  converge_own_row<<<kBlocks, 64>>>(rows);
  expect(rows, kBlocks * 64, [](size_t i) { return i / 64 + 63; });
}

// The same proof for a block's own word of state: `left` is only ever indexed by blockIdx.x.
extern "C" __global__ void converge_own_word(int* left, int* out) {
  if (threadIdx.x == 0) left[blockIdx.x] = 1 + blockIdx.x % 7;
  int sweeps = 0;
  do {
    __syncthreads();
    if (threadIdx.x == sweeps % 64) left[blockIdx.x] -= 1;
    ++sweeps;
    __syncthreads();
  } while (left[blockIdx.x] > 0);
  out[blockIdx.x * 64 + threadIdx.x] = sweeps;
}
CASE(converge_own_word) {
  int* out = zeros(kBlocks * 64);
  converge_own_word<<<kBlocks, 64>>>(zeros(kBlocks), out);
  expect(out, kBlocks * 64, [](size_t i) { return 1 + i / 64 % 7; });
}

// Linear probing that gives up after one lap. The loop is counted and tries no slot twice, so it cannot wait for one to
// change.
constexpr unsigned kSlots = 1 << 21;
extern "C" __global__ void probe_one_lap(int* keys, int* counts) {
  const int key = 1 + (blockIdx.x * blockDim.x + threadIdx.x) % (kBlocks * 32);
  const unsigned home = (key * 2654435761u >> 13) * 4;
#pragma unroll 1
  for (unsigned step = 0; step < kSlots; ++step) {
    const unsigned slot = (home + step) % kSlots;
    const int found = atomicCAS(&keys[slot], 0, key);
    if (found == 0 || found == key) {
      atomicAdd(&counts[slot], 1);
      return;
    }
  }
}
extern "C" __global__ void counts_by_key(const int* keys, const int* counts, int* out) {
  const unsigned slot = blockIdx.x * blockDim.x + threadIdx.x;
  if (keys[slot] != 0) atomicAdd(&out[keys[slot] - 1], 100 + counts[slot]);
}
CASE(probe_one_lap) {
  int *keys = zeros(kSlots), *counts = zeros(kSlots), *out = zeros(kBlocks * 32);
  probe_one_lap<<<kBlocks, 64>>>(keys, counts);
  counts_by_key<<<kSlots / 256, 256>>>(keys, counts, out);
  expect(out, kBlocks * 32, [](size_t) { return 102; });  // in one slot, and inserted twice
}

// The loop's condition is a volatile shared word. A barrier lies between each write and the reads, on both sides, so
// all threads read the same value and leave together.
extern "C" __global__ void volatile_shared_bound(int* out) {
  __shared__ volatile int left;
  if (threadIdx.x == 0) left = 1 + blockIdx.x % 7;
  __syncthreads();
  int sweeps = 0;
  while (left > 0) {
    __syncthreads();
    if (threadIdx.x == sweeps % 64) left = left - 1;
    ++sweeps;
    __syncthreads();
  }
  out[blockIdx.x * 64 + threadIdx.x] = sweeps;
}
CASE(volatile_shared_bound) {
  int* out = zeros(kBlocks * 64);
  volatile_shared_bound<<<kBlocks, 64>>>(out);
  expect(out, kBlocks * 64, [](size_t i) { return 1 + i / 64 % 7; });
}
