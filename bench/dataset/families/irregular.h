#pragma once

#include "family.h"

// Families whose addresses or branches depend on their data.
namespace dataset {

/// From a table that is k times shorter than the list of indices.
struct Gather : Family<float, float, Word> {
  static constexpr Sizes kSizes{25, 1, 1024};
  static Shape shape(Size s) { return {s.n, s.n / s.k, s.n, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) { x.out[i] = x.a[x.b[i] & (x.n / x.k - 1)]; }
};

/// An odd multiplier and a shifted exclusive or each permute the indices.
struct Scatter : Family<Word> {
  static constexpr Sizes kSizes{24};
  static BOTH void thread(const Arguments& x, Word i) {
    const Word place = i * 0x9E3779B1U & (x.n - 1);
    x.out[place ^ (place >> 7)] = x.a[i];
  }
};

/// Of k steps through a random graph.
struct RandomWalk : Family<Word> {
  static constexpr Sizes kSizes{24, 8, 256};
  static Shape shape(Size s) { return {s.n / 256, s.n, 0, s.n / 256}; }
  static BOTH void thread(const Arguments& x, Word i) {
    Word node = i;
    for (Word step = 0; step < x.k; ++step) node = (x.a[node] + step) & (x.n - 1);
    x.out[i] = node;
  }
};

/// Down a search tree of k levels.
struct TreeDescent : Family<Word> {
  static constexpr Sizes kSizes{22, 8, 20};
  static Shape shape(Size s) { return {s.n, s.n, Word{1} << s.k, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    Word node = 1;
    for (Word level = 0; level < x.k; ++level) node = 2 * node + (x.b[node] < x.a[i] * (2 * level + 1) ? 1 : 0);
    x.out[i] = node;
  }
};

/// A sparse matrix with k entries in each row, times a vector that follows it in `a`.
struct SparseProduct : Family<double, double, Word> {
  static constexpr Sizes kSizes{23, 4, 32};
  static Shape shape(Size s) { return {s.n / s.k, s.n + s.n / s.k, s.n, s.n / s.k}; }
  static BOTH void thread(const Arguments& x, Word i) {
    double sum = 0;
    for (Word entry = i; entry < x.n; entry += x.threads) sum += x.a[entry] * x.a[x.n + (x.b[entry] & (x.threads - 1))];
    x.out[i] = sum;
  }
};

/// Sums windows of random lengths below k.
struct RaggedSums : Family<float, float, Word> {
  static constexpr Sizes kSizes{22, 8, 256};
  static Shape shape(Size s) { return {s.n, s.n + s.k, s.n, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    float sum = 0;
    for (Word item = i, end = i + (x.b[i] & (x.k - 1)); item < end; ++item) sum += x.a[item];
    x.out[i] = sum;
  }
};

/// Into k bins.
struct Histogram : Family<Word> {
  static constexpr Sizes kSizes{22, 64, 1 << 18};
  static Shape shape(Size s) { return {s.n, s.n, 0, s.k}; }
  static BOTH void thread(const Arguments& x, Word i) { add_atomically(x.out[x.a[i] & (x.k - 1)], 1); }
};

/// One in k edges is active, and pushes its weight to a random node.
struct PushEdges : Family<Word> {
  static constexpr Sizes kSizes{24, 2, 32};
  static Shape shape(Size s) { return {s.n, s.n, s.n, s.n / 16}; }
  static BOTH void thread(const Arguments& x, Word i) {
    if ((x.a[i] & (x.k - 1)) == 0) add_atomically(x.out[x.b[i] & (x.n / 16 - 1)], x.a[i] >> 24);
  }
};

/// Counts the slots up to the first free one, of which there is one in k.
struct LinearProbe : Family<Word> {
  static constexpr Sizes kSizes{22, 2, 16};
  static Shape shape(Size s) { return {s.n, s.n, s.n, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    const Word home = scrambled(x.a[i]);
    Word probes = 0;
    while (probes < 4 * x.k && (x.b[(home + probes) & (x.n - 1)] & (x.k - 1)) != 0) ++probes;
    x.out[i] = probes;
  }
};

/// With at most k iterations.
struct Mandelbrot : Family<float, Word> {
  static constexpr Sizes kSizes{22, 16, 256};
  static constexpr double kMayDiffer = 0.02;
  static Shape shape(Size s) { return {s.n, 0, 0, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    const float pixel = 2.5F / static_cast<float>(x.width);
    const Word row = i / x.width;
    const float start_real = pixel * static_cast<float>(i % x.width) - 2;
    const float start_imaginary = pixel * static_cast<float>(row) - 1.25F;
    float real = 0;
    float imaginary = 0;
    Word iterations = 0;
    for (; iterations < x.k && real * real + imaginary * imaginary < 4; ++iterations) {
      const float next = real * real - imaginary * imaginary + start_real;
      imaginary = 2 * real * imaginary + start_imaginary;
      real = next;
    }
    x.out[i] = iterations;
  }
};

/// The steps to 1, up to k.
struct Collatz : Family<Word> {
  static constexpr Sizes kSizes{20, 8, 256};
  static BOTH void thread(const Arguments& x, Word i) {
    std::uint64_t number = (x.a[i] >> 12) + 1;
    Word steps = 0;
    for (; steps < x.k && number != 1; ++steps) number = number % 2 == 0 ? number / 2 : 3 * number + 1;
    x.out[i] = steps;
  }
};

/// Of numbers of k bits.
struct CommonDivisor : Family<Word> {
  static constexpr Sizes kSizes{22, 6, 32};
  static Shape shape(Size s) { return {s.n, s.n, s.n, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    Word larger = x.a[i] >> (32 - x.k);
    for (Word smaller = x.b[i] >> (32 - x.k); smaller != 0;) {
      const Word rest = larger % smaller;
      larger = smaller;
      smaller = rest;
    }
    x.out[i] = larger;
  }
};

/// Of windows of k, by an insertion sort in the thread's own memory.
struct Median : Family<float> {
  static constexpr Sizes kSizes{20, 3, 25};
  static Shape shape(Size s) { return {s.n, s.n + s.k, 0, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    float sorted[kSizes.large_k] = {};
    for (Word count = 0; count < x.k; ++count) {
      Word place = count;
      for (; place > 0 && sorted[place - 1] > x.a[i + count]; --place) sorted[place] = sorted[place - 1];
      sorted[place] = x.a[i + count];
    }
    x.out[i] = sorted[x.k / 2];
  }
};

/// Each thread runs its own program of k instructions.
struct Interpreter : Family<Word> {
  static constexpr Sizes kSizes{20, 2, 64};
  static Shape shape(Size s) { return {s.n, s.n + s.k, 0, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    Word value = i;
    for (Word step = 0; step < x.k; ++step) {
      const Word instruction = x.a[i + step];
      switch ((instruction ^ value) & 3) {
        case 0: value += instruction >> 2; break;
        case 1: value = scrambled(value); break;
        case 2: value /= (instruction >> 28) + 1; break;
        default: value = value * value + count_ones(instruction);
      }
    }
    x.out[i] = value;
  }
};

/// Between each window of k letters and one pattern.
struct EditDistance : Family<Word> {
  static constexpr Sizes kSizes{20, 4, 24};
  static Shape shape(Size s) { return {s.n, s.n + s.k, s.k, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    Word costs[kSizes.large_k + 1];
    for (Word column = 0; column <= x.k; ++column) costs[column] = column;
    for (Word row = 0; row < x.k; ++row) {
      Word diagonal = costs[0]++;
      for (Word column = 0; column < x.k; ++column) {
        const Word replaced = diagonal + (((x.a[i + row] ^ x.b[column]) & 3) != 0 ? 1 : 0);
        diagonal = costs[column + 1];
        costs[column + 1] = lesser(replaced, lesser(diagonal, costs[column]) + 1);
      }
    }
    x.out[i] = costs[x.k];
  }
};

}  // namespace dataset
