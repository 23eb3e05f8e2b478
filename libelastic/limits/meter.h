#pragma once

#include <deque>
#include <mutex>
#include <random>

#include "limits/account.h"
#include "limits/events.h"

namespace elastic::limits {

/// Estimates the GPU time of a context that has no compute limit. It times launches at random, the more seldom the
/// shorter they are, and each stands for as many as its chance was small.
class Meter {
 public:
  struct Sample {
    CUevent start = nullptr;  ///< Null if the launch is not timed.
    CUevent end = nullptr;
    std::uint32_t weight = 0;
  };

  Meter(CUcontext context, Account& account) : account_(account), events_(context) {}

  Sample before_launch(CUstream stream);
  void after_launch(CUstream stream, Sample sample);
  /// Counts what has ended, unless a launch is doing so.
  void catch_up();

 private:
  void collect();

  Account& account_;
  std::mutex mutex_;
  Events events_;
  std::deque<Sample> pending_;
  std::minstd_rand chance_;
  Seconds usual_launch_{1e-3};
};

}  // namespace elastic::limits
