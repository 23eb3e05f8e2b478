#pragma once

#include "family.h"

// Families whose threads all do the same, and mostly compute.
namespace dataset {

/// Of k terms.
struct Polynomial : Family<float> {
  static constexpr Sizes kSizes{22, 24, 400};
  static Shape shape(Size s) { return {s.n, s.n, s.k, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    float sum = 0;
    for (Word term = 0; term < x.k; ++term) sum = sum * x.a[i] + x.b[term];
    x.out[i] = sum;
  }
};

/// The mean price of a call over k maturities.
struct BlackScholes : Family<float> {
  static constexpr Sizes kSizes{22, 1, 8};
  static Shape shape(Size s) { return {s.n, s.n, s.n, s.n}; }
  static BOTH float normal(float d) { return 0.5F * erfcf(-0.70710678F * d); }
  static BOTH void thread(const Arguments& x, Word i) {
    const float spot = 1 + x.a[i];
    const float strike = 1 + x.b[i];
    float sum = 0;
    for (Word maturity = 1; maturity <= x.k; ++maturity) {
      const float years = 0.25F * static_cast<float>(maturity);
      const float spread = 0.3F * sqrtf(years);
      const float d = (logf(spot / strike) + 0.065F * years) / spread;
      sum += spot * normal(d) - strike * expf(-0.02F * years) * normal(d - spread);
    }
    x.out[i] = sum / static_cast<float>(x.k);
  }
};

/// The pull of k bodies on each point, along one axis.
struct Gravity : Family<float> {
  static constexpr Sizes kSizes{19, 16, 1024};
  static Shape shape(Size s) { return {s.n, 3 * s.n, 4 * s.k, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    float pull = 0;
    for (Word body = 0; body < x.k; ++body) {
      const float dx = x.b[4 * body] - x.a[i];
      const float dy = x.b[4 * body + 1] - x.a[x.n + i];
      const float dz = x.b[4 * body + 2] - x.a[2 * x.n + i];
      const float inverse = inverse_root(dx * dx + dy * dy + dz * dz + 0.1F);
      pull += x.b[4 * body + 3] * dx * inverse * inverse * inverse;
    }
    x.out[i] = pull;
  }
};

/// A square product whose inner dimension is k.
struct Matmul : Family<float> {
  static constexpr Sizes kSizes{20, 16, 512};
  static Shape shape(Size s) { return {s.n, s.width() * s.k, s.width() * s.k, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    const Word row = i / x.width;
    const Word column = i % x.width;
    float sum = 0;
    for (Word inner = 0; inner < x.k; ++inner) sum += x.a[row * x.k + inner] * x.b[inner * x.width + column];
    x.out[i] = sum;
  }
};

/// The distance to the nearest of k centres, in eight dimensions.
struct NearestCentre : Family<double> {
  static constexpr Sizes kSizes{20, 8, 256};
  static Shape shape(Size s) { return {s.n, 8 * s.n, 8 * s.k, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    double nearest = 8;
    for (Word centre = 0; centre < x.k; ++centre) {
      double distance = 0;
      for (Word axis = 0; axis < 8; ++axis) {
        const double gap = x.a[axis * x.n + i] - x.b[8 * centre + axis];
        distance += gap * gap;
      }
      nearest = lesser(nearest, distance);
    }
    x.out[i] = nearest;
  }
};

/// By k steps of Newton's method.
struct CubeRoot : Family<double> {
  static constexpr Sizes kSizes{22, 3, 40};
  static BOTH void thread(const Arguments& x, Word i) {
    double root = 1;
    for (Word step = 0; step < x.k; ++step) root = (2 * root + (1 + x.a[i]) / (root * root)) / 3;
    x.out[i] = root;
  }
};

/// Of k harmonics.
struct FourierSeries : Family<float> {
  static constexpr Sizes kSizes{21, 2, 48};
  static Shape shape(Size s) { return {s.n, s.n, 2 * s.k, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    float sum = 0;
    for (Word harmonic = 0; harmonic < x.k; ++harmonic) {
      const float angle = static_cast<float>(harmonic + 1) * x.a[i];
      sum += x.b[2 * harmonic] * sinf(angle) + x.b[2 * harmonic + 1] * cosf(angle);
    }
    x.out[i] = sum;
  }
};

/// Throws k darts at a quarter circle. It has no input.
struct Darts : Family<Word> {
  static constexpr Sizes kSizes{20, 8, 512};
  static Shape shape(Size s) { return {s.n, 0, 0, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    Word state = scrambled(i) | 1;
    Word hits = 0;
    for (Word dart = 0; dart < x.k; ++dart) {
      state ^= state << 13;
      state ^= state >> 17;
      state ^= state << 5;
      const Word across = state & 0x7FFF;
      const Word up = state >> 17;
      hits += across * across + up * up < 1U << 30 ? 1 : 0;
    }
    x.out[i] = hits;
  }
};

/// A Feistel network of k rounds with a key of four words.
struct Cipher : Family<Word> {
  static constexpr Sizes kSizes{22, 8, 96};
  static Shape shape(Size s) { return {s.n, 2 * s.n, 4, 2 * s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    Word left = x.a[2 * i];
    Word right = x.a[2 * i + 1];
    for (Word round = 0; round < x.k; ++round) {
      left += ((right << 4 ^ right >> 5) + right) ^ x.b[round & 3];
      right += ((left << 4 ^ left >> 5) + left) ^ round;
    }
    x.out[2 * i] = left;
    x.out[2 * i + 1] = right;
  }
};

/// Squares k times, modulo a number that only the run knows.
struct ModularPower : Family<Word> {
  static constexpr Sizes kSizes{21, 2, 48};
  static Shape shape(Size s) { return {s.n, s.n, 1, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    const std::uint64_t modulus = x.b[0] | 0x80000001U;
    std::uint64_t power = x.a[i];
    for (Word step = 0; step < x.k; ++step) power = power * power % modulus;
    x.out[i] = static_cast<Word>(power);
  }
};

/// Of messages of k words, a bit at a time.
struct Checksum : Family<Word> {
  static constexpr Sizes kSizes{23, 1, 32};
  static Shape shape(Size s) { return {s.n / s.k, s.n, 0, s.n / s.k}; }
  static BOTH void thread(const Arguments& x, Word i) {
    Word rest = ~0U;
    for (Word word = 0; word < x.k; ++word) {
      rest ^= x.a[word * x.threads + i];
      for (int bit = 0; bit < 32; ++bit) rest = (rest >> 1) ^ (0xEDB88320U & (0 - (rest & 1)));
    }
    x.out[i] = rest;
  }
};

/// A van der Pol oscillator, for k midpoint steps.
struct Oscillator : Family<double> {
  static constexpr Sizes kSizes{18, 16, 1024};
  static BOTH double force(double position, double speed) { return (1 - position * position) * speed - position; }
  static BOTH void thread(const Arguments& x, Word i) {
    constexpr double kStep = 0.01;
    double position = 1 + x.a[i];
    double speed = 0;
    for (Word step = 0; step < x.k; ++step) {
      const double middle_speed = speed + kStep / 2 * force(position, speed);
      speed += kStep * force(position + kStep / 2 * speed, middle_speed);
      position += kStep * middle_speed;
    }
    x.out[i] = position;
  }
};

/// The least Hamming distance to k codes of 64 bits.
struct Hamming : Family<Word> {
  static constexpr Sizes kSizes{21, 16, 512};
  static Shape shape(Size s) { return {s.n, 2 * s.n, 2 * s.k, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    Word least = 64;
    for (Word code = 0; code < x.k; ++code) {
      least = lesser(least, count_ones(x.a[i] ^ x.b[2 * code]) + count_ones(x.a[x.n + i] ^ x.b[2 * code + 1]));
    }
    x.out[i] = least;
  }
};

/// The sum of the great-circle distances to k places.
struct Haversine : Family<double> {
  static constexpr Sizes kSizes{20, 1, 16};
  static Shape shape(Size s) { return {s.n, 2 * s.n, 2 * s.k, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    double sum = 0;
    for (Word place = 0; place < x.k; ++place) {
      const double north = sin((x.a[i] - x.b[2 * place]) / 2);
      const double east = sin((x.a[x.n + i] - x.b[2 * place + 1]) / 2);
      sum += 2 * asin(sqrt(north * north + cos(x.a[i]) * cos(x.b[2 * place]) * east * east));
    }
    x.out[i] = sum;
  }
};

/// A network of k layers, each of four neurons.
struct Perceptron : Family<float> {
  static constexpr Sizes kSizes{21, 1, 24};
  static Shape shape(Size s) { return {s.n, 4 * s.n, 16 * s.k, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    float values[4];
    for (Word neuron = 0; neuron < 4; ++neuron) values[neuron] = x.a[neuron * x.n + i];
    for (Word layer = 0; layer < x.k; ++layer) {
      float sums[4] = {};
      for (Word weight = 0; weight < 16; ++weight) sums[weight / 4] += x.b[16 * layer + weight] * values[weight % 4];
      for (Word neuron = 0; neuron < 4; ++neuron) values[neuron] = sums[neuron] / (1 + fabsf(sums[neuron]));
    }
    x.out[i] = values[0] + values[1] + values[2] + values[3];
  }
};

/// Over k classes, scaled so that the mean is 1.
struct Softmax : Family<float> {
  static constexpr Sizes kSizes{24, 4, 64};
  static Shape shape(Size s) { return {s.n / s.k, s.n, 0, s.n}; }
  static BOTH void thread(const Arguments& x, Word i) {
    float sum = 0;
    for (Word item = i; item < x.n; item += x.threads) sum += expf(x.a[item]);
    for (Word item = i; item < x.n; item += x.threads) x.out[item] = static_cast<float>(x.k) * expf(x.a[item]) / sum;
  }
};

}  // namespace dataset
