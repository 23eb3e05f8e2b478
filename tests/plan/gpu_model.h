#pragma once

// A discrete-event model of a GPU, for testing how the planner behaves. It says nothing about any real GPU, and no
// figure of it is a measurement.

#include <cstdint>
#include <deque>
#include <random>
#include <vector>

#include "plan/assignment.h"
#include "plan/tuning.h"

namespace elastic::testing {

using GpuTime = plan::Duration;

/// What limits a kernel. Each SM has its own arithmetic units; memory is shared.
enum class Unit : std::uint8_t { single_precision, double_precision, memory };

struct ModelKernel {
  Unit unit = Unit::single_precision;
  GpuTime alone{1000};
  std::uint32_t occupancy = 8;
  double seats_to_saturate = 2;  ///< The blocks of an SM with which it uses all that the SM can get of its unit.
  bool is_closed = false;
};

/// A stream that repeats a sequence of kernels, and always has a few launches queued.
using ModelStream = std::vector<ModelKernel>;

class GpuModel {
 public:
  static constexpr std::uint32_t kSms = 128;

  struct Finished {
    std::size_t stream = 0;
    GpuTime work{};
    plan::Assignment assignment;
  };

  /// Each launch's length varies by `noise`, as a standard deviation.
  GpuModel(std::vector<ModelStream> streams, double noise, std::uint32_t seed);

  /// As in the library, shares change at once and all else with the next launch that is queued.
  void set_plan(plan::Plan plan) { plan_ = std::move(plan); }

  /// Runs until the next launch ends.
  Finished step();
  GpuTime now() const { return now_; }

 private:
  struct Launch {
    ModelKernel kernel;
    plan::Assignment assignment;
    GpuTime left{};
  };
  struct Queue {
    ModelStream sequence;
    std::size_t launched = 0;
    std::deque<Launch> launches;
  };

  void top_up(std::size_t stream);
  device::Share share_of(std::size_t stream) const;
  std::vector<double> speeds() const;

  std::vector<Queue> queues_;
  std::deque<std::size_t> turns_;  ///< The streams, in the order in which their first launches became ready.
  plan::Plan plan_;
  GpuTime now_{};
  std::mt19937 random_;
  std::normal_distribution<> length_;
};

}  // namespace elastic::testing
