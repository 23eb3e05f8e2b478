#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

// What a kernel family is written with, once for the GPU and the CPU.
//
// A family has `thread(arguments, index)`, or a type `Shared` and `block(arguments, block, shared)`. Its inputs are
// random: fractions in [0, 1), or any bits. Its output starts as zeros. Every loop has a bound, whatever the data.

#ifdef __CUDACC__
#define BOTH __device__ __forceinline__
#else
#define BOTH inline
#endif

namespace dataset {

using Word = std::uint32_t;

inline constexpr Word kBlockThreads = 256;

struct Size {
  Word n = 0;  ///< Items: a power of two.
  Word k = 0;  ///< The family's own measure, such as rounds or a stride.

  /// Of the items as a nearly square image.
  Word width() const { return Word{1} << (__builtin_ctz(n) / 2); }
};

/// The largest `n` as a power of two, and the values of `k`.
struct Sizes {
  Word log2_n = 0;
  Word small_k = 1;
  Word large_k = small_k;
};

/// The threads of a launch, and the elements of each array.
struct Shape {
  Word threads = 0;
  std::size_t a = 0;
  std::size_t b = 0;
  std::size_t out = 0;
};

template <class InputA, class Output = InputA, class InputB = InputA>
struct Family {
  using A = InputA;
  using B = InputB;
  using Out = Output;

  struct Arguments {
    const A* __restrict__ a;
    const B* __restrict__ b;
    Out* __restrict__ out;
    Word n;
    Word k;
    Word width;
    Word threads;
  };

  /// The part of the outputs that may differ between CPU and GPU, where rounding decides a comparison.
  static constexpr double kMayDiffer = 0;
  static Shape shape(Size size) { return {size.n, size.n, 0, size.n}; }
};

/// A block whose threads work in phases, with a barrier after each. On the CPU a phase is a loop.
struct Block {
  Word index = 0;
  bool is_reversed = false;  ///< On the CPU: the last thread goes first, which shows races.

  BOTH Word first_item() const { return index * kBlockThreads; }

  template <class Phase>
  BOTH void each(const Phase& phase) const {
#ifdef __CUDACC__
    phase(threadIdx.x);
    __syncthreads();
#else
    if (is_reversed) {
      for (Word thread = kBlockThreads; thread-- > 0;) phase(thread);
    } else {
      for (Word thread = 0; thread < kBlockThreads; ++thread) phase(thread);
    }
#endif
  }
};

template <class F>
concept Cooperative = requires {
  typename F::Shared;
};

#ifdef __CUDACC__
BOTH void add_atomically(Word& sum, Word term) { atomicAdd(&sum, term); }
BOTH void add_within_block(Word& sum, Word term) { atomicAdd(&sum, term); }
BOTH Word count_ones(Word bits) { return __popc(bits); }
BOTH float inverse_root(float x) { return rsqrtf(x); }
#else
BOTH void add_atomically(Word& sum, Word term) { __atomic_fetch_add(&sum, term, __ATOMIC_RELAXED); }
BOTH void add_within_block(Word& sum, Word term) { sum += term; }
BOTH Word count_ones(Word bits) { return __builtin_popcount(bits); }
BOTH float inverse_root(float x) { return 1 / sqrtf(x); }
#endif

template <class T>
BOTH T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
BOTH T greater(T a, T b) {
  return a < b ? b : a;
}

BOTH Word scrambled(Word bits) {
  bits = (bits ^ (bits >> 16)) * 0x9E3779B1U;
  bits = (bits ^ (bits >> 15)) * 0x85EBCA6BU;
  return bits ^ (bits >> 13);
}

}  // namespace dataset
