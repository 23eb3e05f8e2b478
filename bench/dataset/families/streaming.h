#pragma once

#include "family.h"

// Families whose addresses follow a pattern, and which mostly move data.
namespace dataset {

struct Triad : Family<float> {
  static constexpr Sizes kSizes{25};
  static Shape shape(Size s) { return {s.n, s.n, s.n, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) { x.out[i] = x.a[i] + 3 * x.b[i]; }
};

/// Separates k interleaved channels.
struct Deinterleave : Family<Word> {
  static constexpr Sizes kSizes{24, 2, 32};
  static BOTH void thread(const Arguments& x, Word i) {
    const Word length = x.n / x.k;
    x.out[i] = x.a[i % length * x.k + i / length];
  }
};

struct Transpose : Family<float> {
  static constexpr Sizes kSizes{24};
  static BOTH void thread(const Arguments& x, Word i) { x.out[i % x.width * x.width + i / x.width] = x.a[i]; }
};

/// A filter of k taps.
struct Fir : Family<float> {
  static constexpr Sizes kSizes{23, 8, 128};
  static Shape shape(Size s) { return {s.n, s.n + s.k, s.k, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    float sum = 0;
    for (Word tap = 0; tap < x.k; ++tap) sum += x.a[i + tap] * x.b[tap];
    x.out[i] = sum;
  }
};

struct Jacobi : Family<float> {
  static constexpr Sizes kSizes{25};
  static BOTH void thread(const Arguments& x, Word i) {
    const Word column = i & (x.width - 1);
    const bool is_edge = column == 0 || column == x.width - 1 || i < x.width || i >= x.n - x.width;
    x.out[i] = is_edge ? x.a[i] : 0.25F * (x.a[i - 1] + x.a[i + 1] + x.a[i - x.width] + x.a[i + x.width]);
  }
};

/// A periodic box whose rows have 64 cells, with a stencil that reaches k cells along each axis.
struct Wave3d : Family<double> {
  static constexpr Sizes kSizes{23, 1, 6};
  static Shape shape(Size s) { return {s.n, s.n, s.n, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    double curvature = 0;
    for (Word reach = 1; reach <= x.k; ++reach) {
      for (Word step = reach, axis = 0; axis < 3; ++axis, step *= 64) {
        curvature += x.a[(i + step) & (x.n - 1)] + x.a[(i - step) & (x.n - 1)] - 2 * x.a[i];
      }
    }
    x.out[i] = 2 * x.a[i] - x.b[i] + 0.1 * curvature;
  }
};

/// An image with a mask of k by k.
struct Convolve : Family<float> {
  static constexpr Sizes kSizes{22, 3, 13};
  static Shape shape(Size s) { return {s.n, s.n + s.k * (s.width() + 1), s.k * s.k, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    float sum = 0;
    for (Word row = 0; row < x.k; ++row) {
      for (Word column = 0; column < x.k; ++column) sum += x.a[i + row * x.width + column] * x.b[row * x.k + column];
    }
    x.out[i] = sum;
  }
};

struct Grey : Family<Word, std::uint8_t> {
  static constexpr Sizes kSizes{25};
  static BOTH void thread(const Arguments& x, Word i) {
    const Word pixel = x.a[i];
    x.out[i] = (77 * (pixel & 255) + 150 * (pixel >> 8 & 255) + 29 * (pixel >> 16 & 255)) >> 8;
  }
};

/// A thread for each row of k.
struct RowNorms : Family<float> {
  static constexpr Sizes kSizes{25, 16, 512};
  static Shape shape(Size s) { return {s.n / s.k, s.n, 0, s.n / s.k}; }
  static BOTH void thread(const Arguments& x, Word i) {
    float sum = 0;
    for (Word column = 0; column < x.k; ++column) sum += x.a[i * x.k + column] * x.a[i * x.k + column];
    x.out[i] = sqrtf(sum);
  }
};

/// A vector times a square matrix: few threads, each with a column.
struct VectorMatrix : Family<double> {
  static constexpr Sizes kSizes{24};
  static Shape shape(Size s) { return {s.width(), s.n, s.width(), s.width()}; }
  static BOTH void thread(const Arguments& x, Word i) {
    double sum = 0;
    for (Word row = 0; row < x.width; ++row) sum += x.a[row * x.width + i] * x.b[row];
    x.out[i] = sum;
  }
};

/// A grid-stride loop of k trips.
struct Dot : Family<double> {
  static constexpr Sizes kSizes{24, 4, 64};
  static Shape shape(Size s) { return {s.n / s.k, s.n, s.n, s.n / s.k}; }
  static BOTH void thread(const Arguments& x, Word i) {
    double sum = 0;
    for (Word item = i; item < x.n; item += x.threads) sum += x.a[item] * x.b[item];
    x.out[i] = sum;
  }
};

/// Records of position and velocity, moved for k steps in a spring's field.
struct Particles : Family<float> {
  static constexpr Sizes kSizes{22, 1, 200};
  static Shape shape(Size s) { return {s.n, 6 * s.n, 0, 6 * s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    for (Word axis = 0; axis < 3; ++axis) {
      float position = x.a[6 * i + axis];
      float velocity = x.a[6 * i + 3 + axis];
      for (Word step = 0; step < x.k; ++step) {
        velocity -= 0.01F * position;
        position += 0.01F * velocity;
      }
      x.out[6 * i + axis] = position;
      x.out[6 * i + 3 + axis] = velocity;
    }
  }
};

/// Writes k times as much as it reads.
struct Upsample : Family<float> {
  static constexpr Sizes kSizes{25, 2, 64};
  static Shape shape(Size s) { return {s.n, s.n / s.k + 1, 0, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    const float part = static_cast<float>(i % x.k) / static_cast<float>(x.k);
    x.out[i] = (1 - part) * x.a[i / x.k] + part * x.a[i / x.k + 1];
  }
};

/// A recursive filter over each of a few channels of k samples.
struct Iir : Family<float> {
  static constexpr Sizes kSizes{24, 64, 4096};
  static Shape shape(Size s) { return {s.n / s.k, s.n, 0, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    float last = 0;
    float before = 0;
    for (Word time = 0; time < x.k; ++time) {
      const float next = x.a[time * x.threads + i] + 0.5F * last - 0.25F * before;
      before = last;
      x.out[time * x.threads + i] = last = next;
    }
  }
};

}  // namespace dataset
