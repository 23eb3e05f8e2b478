#pragma once

#include "family.h"

// Kernels that each load one resource. A thread does k of the operation in question, and k is a multiple of kChains.
namespace dataset {

/// Independent values, so that no pipe waits for a result.
inline constexpr Word kChains = 32;

template <class T, class Step>
BOTH T run_chains(T seed, Word operations, const Step& step) {
  T values[kChains];
  for (Word chain = 0; chain < kChains; ++chain) values[chain] = seed + static_cast<T>(chain);
  for (Word done = 0; done < operations; done += kChains) {
    for (T& value : values) value = step(value);
  }
  T sum = 0;
  for (const T value : values) sum += value;
  return sum;
}

template <class T>
struct MultiplyAdds : Family<T> {
  static constexpr Sizes kSizes{19, 8192};
  static BOTH void thread(const typename Family<T>::Arguments& x, Word i) {
    const T seed = x.a[i];
    x.out[i] = run_chains(seed, x.k, [seed](T value) { return value * seed + 1; });
  }
};
using Fp32Rate = MultiplyAdds<float>;
using Fp64Rate = MultiplyAdds<double>;

/// Squaring, because a compiler can merge integer steps that are linear.
struct IntegerRate : Family<Word> {
  static constexpr Sizes kSizes{19, 8192};
  static BOTH void thread(const Arguments& x, Word i) {
    const Word seed = x.a[i];
    x.out[i] = run_chains(seed, x.k, [seed](Word value) { return value * value + seed; });
  }
};

struct SpecialRate : Family<float> {
  static constexpr Sizes kSizes{19, 2048};
  static BOTH void thread(const Arguments& x, Word i) {
    x.out[i] = run_chains(1 + x.a[i], x.k, [](float value) { return inverse_root(value); });
  }
};

struct SharedRate : Family<Word> {
  static constexpr Sizes kSizes{19, 2048};
  struct Shared {
    Word words[kBlockThreads + kSizes.small_k];
  };
  static BOTH void block(const Arguments& x, Block block, Shared& shared) {
    block.each([&](Word t) {
      for (Word word = t; word < kBlockThreads + x.k; word += kBlockThreads) {
        shared.words[word] = x.a[block.first_item() + t] + word;
      }
    });
    block.each([&](Word t) {
      const Word* words = shared.words + t;
      Word sum = 0;
      for (Word word = 0; word < x.k; ++word) sum += words[word];
      x.out[block.first_item() + t] = sum;
    });
  }
};

struct AtomicRate : Family<Word> {
  static constexpr Sizes kSizes{22};
  static BOTH void thread(const Arguments& x, Word i) { add_atomically(x.out[x.a[i] & (x.n / 16 - 1)], 1); }
};

struct CollidingAtomicRate : Family<Word> {
  static constexpr Sizes kSizes{20};
  static BOTH void thread(const Arguments& x, Word i) { add_atomically(x.out[x.a[i] & 1], 1); }
};

struct GatherRate : Family<Word> {
  static constexpr Sizes kSizes{26};
  static Shape shape(Size s) { return {s.n / 8, s.n, 0, s.n / 8}; }
  static BOTH void thread(const Arguments& x, Word i) { x.out[i] = x.a[scrambled(i) & (x.n - 1)]; }
};

/// Reads three words and writes one.
struct MemoryRate : Family<double> {
  static constexpr Sizes kSizes{24};
  static Shape shape(Size s) { return {s.n, 2 * s.n, s.n, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    const std::size_t item = i;
    x.out[item] = x.a[item] + x.a[x.n + item] + x.b[item];
  }
};

/// Each block reads k rows of an array that is too large for the nearest cache and fits the last.
struct CacheRate : Family<Word> {
  static constexpr Sizes kSizes{20, 128};
  struct Shared {
    Word sums[kBlockThreads];
  };
  static BOTH void block(const Arguments& x, Block block, Shared& shared) {
    block.each([&](Word t) { shared.sums[t] = 0; });
    for (Word row = 0; row < x.k; row += 8) {
      const Word* rows = x.a + (scrambled(block.index * x.k + row) * 8 * kBlockThreads & (x.n - 1));
      block.each([&](Word t) {
        for (std::size_t next = 0; next < 8; ++next) shared.sums[t] += rows[next * kBlockThreads + t];
      });
    }
    block.each([&](Word t) { x.out[block.first_item() + t] = shared.sums[t]; });
  }
};

struct OperationLatency : Family<float> {
  static constexpr Sizes kSizes{8, 1 << 19};
  static Shape shape(Size) { return {1, 1, 0, 1}; }
  static BOTH void thread(const Arguments& x, Word) {
    float value = 0;
    for (Word step = 0; step < x.k; ++step) value = value * x.a[0] + 1;
    x.out[0] = value;
  }
};

struct LoadLatency : Family<Word> {
  static constexpr Sizes kSizes{24, 1 << 15};
  static Shape shape(Size s) { return {1, s.n, 0, 1}; }
  static BOTH void thread(const Arguments& x, Word) {
    Word node = 0;
    for (Word step = 0; step < x.k; ++step) node = (x.a[node] + step) & (x.n - 1);
    x.out[0] = node;
  }
};

struct Nothing : Family<Word> {
  static constexpr Sizes kSizes{8};
  static Shape shape(Size) { return {1, 1, 0, 1}; }
  static BOTH void thread(const Arguments& x, Word) { x.out[0] = x.a[0]; }
};

}  // namespace dataset
