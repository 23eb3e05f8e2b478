// Stages for the tests of fuse, on the CPU, in the interpreter and on the GPU.
#pragma once

#include <elastic/fuse.hpp>

#include <cstddef>
#include <cstdint>

namespace stages {

struct Add {
  template <class T>
  ELASTIC_HOST_DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};

struct Times {
  int factor;
  template <class T>
  ELASTIC_HOST_DEVICE T operator()(T value) const {
    return static_cast<T>(factor) * value;
  }
};

struct SumAndDifference {
  ELASTIC_HOST_DEVICE elastic::Tuple<int, int> operator()(int a, int b) const { return elastic::tuple(a + b, a - b); }
};

struct Swap {
  ELASTIC_HOST_DEVICE elastic::Tuple<int, int> operator()(int a, int b) const { return elastic::tuple(b, a); }
};

/// Its sum in floats changes with the order of the terms.
struct Wobble {
  ELASTIC_HOST_DEVICE float operator()(std::size_t index) const {
    return static_cast<float>(static_cast<std::int32_t>(index * 2654435761U)) / static_cast<float>(index % 1000 + 1);
  }
};

struct Span {
  int lowest, highest, count;
};

struct ToSpan {
  ELASTIC_HOST_DEVICE Span operator()(int value) const { return {value, value, 1}; }
};

struct Widen {
  ELASTIC_HOST_DEVICE Span operator()(Span a, Span b) const {
    return {a.lowest < b.lowest ? a.lowest : b.lowest, a.highest > b.highest ? a.highest : b.highest,
            a.count + b.count};
  }
};

inline constexpr Span kEmptySpan{INT32_MAX, INT32_MIN, 0};

}  // namespace stages
