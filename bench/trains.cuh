// Times a train of launches. It needs a `check` for CUDA's errors.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <vector>

struct Train {
  double queued_us;
  double done_us;
};

/// Times per launch.
template <class Launch>
Train run_train(int launches, const Launch& launch) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const auto elapsed = [&] {
    return std::chrono::duration<double, std::micro>(Clock::now() - start).count() / launches;
  };
  for (int i = 0; i < launches; ++i) launch();
  const double queued = elapsed();
  check(cudaDeviceSynchronize());
  return {queued, elapsed()};
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}
