#pragma once

#include "family.h"

// Families whose blocks work in shared memory, between barriers.
namespace dataset {

template <class T>
using PerThread = T[kBlockThreads];

inline constexpr Word kTileSide = 16;

/// Each thread sums k items, and the block then sums those as a tree.
struct TreeSum : Family<float> {
  static constexpr Sizes kSizes{25, 1, 16};
  struct Shared {
    PerThread<float> sums;
  };
  static Shape shape(Size s) { return {s.n / s.k, s.n, 0, s.n / s.k / kBlockThreads}; }
  static BOTH void block(const Arguments& x, Block block, Shared& shared) {
    block.each([&](Word t) {
      float sum = 0;
      for (Word item = 0; item < x.k; ++item) sum += x.a[block.first_item() * x.k + item * kBlockThreads + t];
      shared.sums[t] = sum;
    });
    for (Word half = kBlockThreads / 2; half > 0; half /= 2) {
      block.each([&](Word t) {
        if (t < half) shared.sums[t] += shared.sums[t + half];
      });
    }
    block.each([&](Word t) {
      if (t == 0) x.out[block.index] = shared.sums[0];
    });
  }
};

struct PrefixSums : Family<Word> {
  static constexpr Sizes kSizes{24};
  struct Shared {
    PerThread<Word> sums[2];
  };
  static BOTH void block(const Arguments& x, Block block, Shared& shared) {
    block.each([&](Word t) { shared.sums[0][t] = x.a[block.first_item() + t]; });
    Word side = 0;
    for (Word reach = 1; reach < kBlockThreads; reach *= 2, side ^= 1) {
      const Word* from = shared.sums[side];
      block.each([&](Word t) { shared.sums[side ^ 1][t] = from[t] + (t < reach ? 0 : from[t - reach]); });
    }
    block.each([&](Word t) { x.out[block.first_item() + t] = shared.sums[side][t]; });
  }
};

struct TiledTranspose : Family<double> {
  static constexpr Sizes kSizes{24};
  struct Shared {
    double tile[kTileSide][kTileSide];
  };
  static BOTH void block(const Arguments& x, Block block, Shared& shared) {
    const Word top = block.index / (x.width / kTileSide) * kTileSide;
    const Word left = block.index % (x.width / kTileSide) * kTileSide;
    block.each([&](Word t) {
      shared.tile[t / kTileSide][t % kTileSide] = x.a[(top + t / kTileSide) * x.width + left + t % kTileSide];
    });
    block.each([&](Word t) {
      x.out[(left + t / kTileSide) * x.width + top + t % kTileSide] = shared.tile[t % kTileSide][t / kTileSide];
    });
  }
};

/// The shortest paths of two hops, by way of k nodes: a product of tiles with minimum and sum.
struct ShortestHops : Family<float> {
  static constexpr Sizes kSizes{20, 32, 1024};
  struct Shared {
    PerThread<float> first, second, best;
  };
  static Shape shape(Size s) { return {s.n, s.width() * s.k, s.width() * s.k, s.n}; }
  static BOTH void block(const Arguments& x, Block block, Shared& shared) {
    const auto row = [&](Word t) { return block.index / (x.width / kTileSide) * kTileSide + t / kTileSide; };
    const auto column = [&](Word t) { return block.index % (x.width / kTileSide) * kTileSide + t % kTileSide; };
    block.each([&](Word t) { shared.best[t] = 2; });
    for (Word start = 0; start < x.k; start += kTileSide) {
      block.each([&](Word t) {
        shared.first[t] = x.a[row(t) * x.k + start + t % kTileSide];
        shared.second[t] = x.b[(start + t / kTileSide) * x.width + column(t)];
      });
      block.each([&](Word t) {
        float best = shared.best[t];
        for (Word by = 0; by < kTileSide; ++by) {
          best = lesser(best, shared.first[t - t % kTileSide + by] + shared.second[by * kTileSide + t % kTileSide]);
        }
        shared.best[t] = best;
      });
    }
    block.each([&](Word t) { x.out[row(t) * x.width + column(t)] = shared.best[t]; });
  }
};

/// Into runs of k.
struct BitonicSort : Family<Word> {
  static constexpr Sizes kSizes{22, 8, 256};
  struct Shared {
    PerThread<Word> keys;
  };
  static BOTH void block(const Arguments& x, Block block, Shared& shared) {
    block.each([&](Word t) { shared.keys[t] = x.a[block.first_item() + t]; });
    for (Word run = 2; run <= x.k; run *= 2) {
      for (Word gap = run / 2; gap > 0; gap /= 2) {
        block.each([&](Word t) {
          if ((t & gap) != 0) return;
          const Word low = lesser(shared.keys[t], shared.keys[t + gap]);
          const Word high = greater(shared.keys[t], shared.keys[t + gap]);
          shared.keys[t] = (t & run) == 0 ? low : high;
          shared.keys[t + gap] = (t & run) == 0 ? high : low;
        });
      }
    }
    block.each([&](Word t) { x.out[block.first_item() + t] = shared.keys[t]; });
  }
};

/// Each thread counts the bytes of k words into its block's bins.
struct ByteCounts : Family<Word> {
  static constexpr Sizes kSizes{24, 8, 128};
  struct Shared {
    PerThread<Word> bins;
  };
  static Shape shape(Size s) { return {s.n / s.k, s.n, 0, kBlockThreads}; }
  static BOTH void block(const Arguments& x, Block block, Shared& shared) {
    block.each([&](Word t) { shared.bins[t] = 0; });
    block.each([&](Word t) {
      for (Word item = 0; item < x.k; ++item) {
        const Word word = x.a[block.first_item() * x.k + item * kBlockThreads + t];
        for (Word shift = 0; shift < 32; shift += 8) add_within_block(shared.bins[word >> shift & 255], 1);
      }
    });
    block.each([&](Word t) { add_atomically(x.out[t], shared.bins[t]); });
  }
};

/// A ring for each block, for k steps.
struct HeatRings : Family<double> {
  static constexpr Sizes kSizes{21, 8, 256};
  struct Shared {
    PerThread<double> heat[2];
  };
  static BOTH void block(const Arguments& x, Block block, Shared& shared) {
    block.each([&](Word t) { shared.heat[0][t] = x.a[block.first_item() + t]; });
    for (Word step = 0; step < x.k; ++step) {
      const double* from = shared.heat[step & 1];
      block.each([&](Word t) {
        const double around = from[(t + 1) % kBlockThreads] + from[(t - 1) % kBlockThreads];
        shared.heat[~step & 1][t] = 0.5 * from[t] + 0.25 * around;
      });
    }
    block.each([&](Word t) { x.out[block.first_item() + t] = shared.heat[x.k & 1][t]; });
  }
};

/// Of 512 points, k times over.
struct Walsh : Family<float> {
  static constexpr Sizes kSizes{23, 1, 9};
  struct Shared {
    float points[2 * kBlockThreads];
  };
  static Shape shape(Size s) { return {s.n / 2, s.n, 0, s.n}; }
  static BOTH void block(const Arguments& x, Block block, Shared& shared) {
    block.each([&](Word t) {
      for (Word half = 0; half < 2; ++half) shared.points[2 * t + half] = x.a[2 * (block.first_item() + t) + half];
    });
    for (Word pass = 0; pass < x.k; ++pass) {
      for (Word gap = 1; gap <= kBlockThreads; gap *= 2) {
        block.each([&](Word t) {
          const Word low = 2 * t - (t & (gap - 1));
          const float sum = shared.points[low] + shared.points[low + gap];
          shared.points[low + gap] = 0.70710678F * (shared.points[low] - shared.points[low + gap]);
          shared.points[low] = 0.70710678F * sum;
        });
      }
    }
    block.each([&](Word t) {
      for (Word half = 0; half < 2; ++half) x.out[2 * (block.first_item() + t) + half] = shared.points[2 * t + half];
    });
  }
};

/// The cheapest way down a strip of k rows.
struct Seams : Family<Word> {
  static constexpr Sizes kSizes{24, 8, 256};
  struct Shared {
    PerThread<Word> costs[2];
  };
  static Shape shape(Size s) { return {s.n / s.k, s.n, 0, s.n / s.k}; }
  static BOTH void block(const Arguments& x, Block block, Shared& shared) {
    block.each([&](Word t) { shared.costs[0][t] = 0; });
    for (Word row = 0; row < x.k; ++row) {
      const Word* above = shared.costs[row & 1];
      block.each([&](Word t) {
        const Word beside = lesser(above[t == 0 ? t : t - 1], above[t == kBlockThreads - 1 ? t : t + 1]);
        shared.costs[~row & 1][t] = lesser(above[t], beside) + (x.a[row * x.threads + block.first_item() + t] & 255);
      });
    }
    block.each([&](Word t) { x.out[block.first_item() + t] = shared.costs[x.k & 1][t]; });
  }
};

}  // namespace dataset
