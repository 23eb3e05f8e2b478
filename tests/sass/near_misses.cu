// Each is a small change to a kernel of tests/gpu/refusals.cu, and may wait, or diverge before a barrier. None is run.

#define KERNEL extern "C" __global__ void

KERNEL waits_adding_zero(int* next, int* out, int tasks) {
  for (int task; (task = atomicAdd(next, 0)) < tasks;) out[task] += 1;
}

KERNEL waits_adding_any_number(int* next, int* out, int tasks, int step) {
  for (int task; (task = atomicAdd(next, step)) < tasks;) out[task] += 1;
}

KERNEL waits_for_a_volatile_tail(int* next, int* out, const volatile int* tail) {
  for (int task; (task = atomicAdd(next, 1)) < *tail;) out[task] += 1;
}

KERNEL waits_for_a_plain_tail(int* next, int* out, const int* tail) {
  for (int task; (task = atomicAdd(next, 1)) < *tail;) out[task] += 1;
}

KERNEL waits_for_the_counter_to_fall(int* count, int limit) {
  while (atomicAdd(count, 1) >= limit) atomicSub(count, 1);
}

KERNEL waits_for_others_to_arrive(int* count, int limit) {
  while (atomicAdd(count, 1) < limit) atomicSub(count, 1);
}

KERNEL waits_in_a_task(int* next, volatile int* done, int tasks) {
  for (int task; (task = atomicAdd(next, 1)) < tasks; done[task + 1] = 1) {
    while (done[task] == 0) {
    }
  }
}

KERNEL waits_as_a_block_adding_zero(int* next, int* out, int tasks) {
  __shared__ int task;
  while (true) {
    if (threadIdx.x == 0) task = atomicAdd(next, 0);
    __syncthreads();
    const int mine = task;
    __syncthreads();
    if (mine >= tasks) break;
    out[mine * 64 + threadIdx.x] += 1;
  }
}

KERNEL waits_for_a_neighbours_row(int* rows) {
  int* row = rows + blockIdx.x * size_t{64};
  const unsigned at = threadIdx.x % 64;
  bool changed;
  do {
    const int right = row[at + 1];
    changed = right > row[at];
    __syncthreads();
    if (changed) row[at] = right;
  } while (__syncthreads_or(changed));
}

KERNEL waits_while_a_neighbour_writes_its_row(int* rows) {
  int* row = rows + blockIdx.x * size_t{64};
  const unsigned at = threadIdx.x % 64;
  bool changed;
  do {
    changed = row[at] > 0;
    __syncthreads();
    row[at] -= 1;
    row[at + 64] = 1;
  } while (__syncthreads_or(changed));
}

KERNEL waits_for_a_common_word(int* left) {
  do {
    __syncthreads();
    if (threadIdx.x == 0) *left -= 1;
    __syncthreads();
  } while (*left > 0);
}

KERNEL waits_for_a_word_that_it_does_not_write(const int* flags, int* out) {
  do {
    __syncthreads();
    out[blockIdx.x] += 1;
  } while (flags[blockIdx.x] == 0);
}

// The machine code has no trace of these warps' barriers. Each kernel writes, or its loads would be made read-only.
KERNEL waits_for_a_plain_word(int* arrived, int count) {
  atomicAdd(arrived, 1);
  while (*arrived < count) __syncwarp();
}

KERNEL waits_for_a_plain_byte(bool* flags) {
  while (!flags[blockIdx.x]) __syncwarp();
  flags[blockIdx.x + 1] = true;
}

KERNEL waits_for_a_plain_short(const short* flag, short* out) {
  short seen;
  while ((seen = *flag) <= 0) __syncwarp();
  *out = seen;
}

KERNEL waits_for_a_plain_long_word(unsigned long long* arrived, unsigned long long count) {
  atomicAdd(arrived, 1);
  while (*arrived < count) __syncwarp();
}

KERNEL waits_for_a_plain_number(double* residual) {
  atomicAdd(residual, -1.0);
  while (sqrt(*residual) > 1e-6) __syncwarp();
}

KERNEL waits_behind_a_loaded_pointer(int** flags) {
  while (*flags[blockIdx.x] == 0) __syncwarp();
  *flags[blockIdx.x + 1] = 1;
}

KERNEL waits_for_all_lanes(int* flags) {
  flags[blockIdx.x] = 1;
  while (!__all_sync(~0U, flags[threadIdx.x])) __syncwarp();
}

KERNEL waits_counting_its_rounds(const int* flag, int* out) {
  int rounds = 0;
  for (; *flag == 0; ++rounds) __syncwarp();
  *out = rounds;
}

KERNEL waits_for_each_plain_word(int* flags, int count) {
  flags[blockIdx.x] = 1;
  for (int slot = 0; slot < count; ++slot) {
    while (flags[slot] == 0) __syncwarp();
  }
}

KERNEL waits_for_a_sum_of_plain_words(int* flags, int count) {
  flags[blockIdx.x] = 1;
  for (int sum = 0; sum < count; __syncwarp()) {
    sum = 0;
    for (int slot = 0; slot < count; ++slot) sum += flags[slot];
  }
}

__device__ __noinline__ int peek_plainly(const int* flag) {
  __syncwarp();
  return *flag;
}
KERNEL waits_through_a_callees_plain_load(int* flag) {
  atomicAdd(flag + 1, 1);
  while (peek_plainly(flag) == 0) {
  }
}

// These load in each round too, but move on.
KERNEL loops_to_a_loaded_bound(const int* count, int* out) {
  for (int at = threadIdx.x; at < *count; at += blockDim.x) out[at] += 1;
}

KERNEL loops_along_a_list(int* next, int at) {
  while (next[at] >= 0) at = next[at];
  next[at] = -2;
}

KERNEL loops_to_the_first_zero(char* text) {
  while (*text != 0) *text++ ^= ' ';
}

constexpr unsigned kSlots = 1 << 21;

template <unsigned kSteps>
__device__ void probe(int* keys, int key) {
#pragma unroll 1
  for (unsigned step = 0; kSteps == 0 || step < kSteps; ++step) {
    if (atomicCAS(&keys[(key + step) % kSlots], 0, key) == 0) return;
  }
}
KERNEL waits_lapping_for_ever(int* keys, int key) { probe<0>(keys, key); }
KERNEL waits_lapping_twice(int* keys, int key) { probe<2 * kSlots>(keys, key); }
KERNEL waits_one_step_past_a_lap(int* keys, int key) { probe<kSlots + 1>(keys, key); }

KERNEL waits_at_each_slot(volatile int* flags, int count) {
#pragma unroll 1
  for (int slot = 0; slot < count;) slot += flags[slot] != 0 ? 1 : 0;
}

KERNEL waits_for_a_lock(int* lock, int* out) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  *out += 1;
  atomicExch(lock, 0);
}

KERNEL waits_for_a_long_lock(unsigned long long* lock) {
  while (atomicCAS(lock, 0, 1ULL << 40) != 0) {
  }
}

__device__ __noinline__ int peek(const volatile int* flag) { return *flag; }
KERNEL waits_through_a_callee(const int* flag) {
  while (peek(flag) == 0) {
  }
}

KERNEL diverges_on_a_shared_word_that_changes(int* out) {
  __shared__ volatile int left;
  if (threadIdx.x == 0) left = 1 + blockIdx.x % 7;
  __syncthreads();
  int sweeps = 0;
  while (left > 0) {
    if (threadIdx.x == sweeps % 64) left = left - 1;
    ++sweeps;
    __syncthreads();
  }
  out[threadIdx.x] = sweeps;
}

KERNEL diverges_by_warp(int* out) {
  if (threadIdx.x >= 64) return;
  __syncthreads();
  out[threadIdx.x] = out[63 - threadIdx.x];
}

KERNEL diverges_before_lanes_meet(int* out, unsigned lanes) {
  if (out[threadIdx.x] == 0) return;
  __shared__ volatile int turn;
  while (turn != threadIdx.x) {
  }
  turn = threadIdx.x + 1;
  __syncwarp(lanes);
  out[threadIdx.x] = out[threadIdx.x ^ 1];
}

// These are no near misses: the retries of a swap, in both widths.
KERNEL loops_retrying(float* sum, float factor) {
  unsigned* word = reinterpret_cast<unsigned*>(sum);
  for (unsigned old = *word, assumed = ~old; assumed != old;) {
    assumed = old;
    old = atomicCAS(word, assumed, __float_as_uint(__uint_as_float(assumed) * factor));
  }
}

KERNEL loops_retrying_long(double* sum, double factor) {
  auto* word = reinterpret_cast<unsigned long long*>(sum);
  unsigned long long old = *word, assumed;
  do {
    assumed = old;
    old = atomicCAS(word, assumed, __double_as_longlong(__longlong_as_double(assumed) * factor));
  } while (assumed != old);
}

KERNEL waits_for_a_lock_in_the_upper_half(unsigned long long* word) {
  constexpr unsigned long long kLocked = 1ULL << 63;
  unsigned long long seen = *word;
  for (unsigned long long expected = ~seen; seen != expected; seen = atomicCAS(word, expected, expected | kLocked))
    expected = seen & ~kLocked;
}

KERNEL waits_for_a_turn_in_the_upper_half(unsigned long long* word) {
  const unsigned long long turn = static_cast<unsigned long long>(gridDim.x - 1 - blockIdx.x) << 32;
  unsigned long long seen = 0;
  unsigned long long expected = 0;
  do {
    expected = (seen & 0xffffffff) | turn;
    seen = atomicCAS(word, expected, expected + (1ULL << 32) + 1);
  } while (seen != expected);
}

KERNEL retries_a_long_swap(unsigned long long* word) {
  unsigned long long seen = *word;
  unsigned long long expected = 0;
  do {
    expected = seen;
    seen = atomicCAS(word, expected, expected * 3 + 1);
  } while (seen != expected);
}

KERNEL waits_for_a_word_beside_its_own(int* boxes) {
  int round = 0;
  do {
    __syncthreads();
    if (threadIdx.x == 0) boxes[blockIdx.x * 2] = ++round;
    __syncthreads();
  } while (boxes[blockIdx.x * 2 + 1] == 0);
}

KERNEL waits_by_copying(unsigned* arrived) {
  __shared__ __align__(16) unsigned copy[4];
  const auto target = static_cast<unsigned>(__cvta_generic_to_shared(copy));
  atomicAdd(arrived, 1);
  do {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;" ::"r"(target), "l"(arrived) : "memory");
  } while (copy[0] < gridDim.x);
}
