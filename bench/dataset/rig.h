#pragma once

#include <optional>
#include <span>
#include <vector>

#include "gpu.h"
#include "host.h"
#include "meters.h"
#include "support/energy.h"

namespace dataset {

/// The CPUs, the GPU if it is used, and arrays for any one of the jobs.
class Rig {
 public:
  Rig(std::span<const Job> jobs, bool uses_gpu);

  std::optional<Gpu> gpu;

  /// Makes the job's inputs, and puts them in that lane of the GPU.
  void load(const Job& job, int lane = 0);

  // All below are for the job that was last loaded, into lane 0 unless they take a lane.

  /// Whether the CPUs' results are the GPU's or, without one, those of one thread in reverse.
  bool results_agree(const Job& job);
  void run_on_cpu(const Job& job);
  /// Inputs there, a launch, the output back, and the wait for it.
  void offload(const Job& job);
  /// Of one among launches that follow each other, by the GPU's clock.
  double kernel_seconds(const Job& job, const Part& part = {}, int lane = 0);
  /// Whether a launch with a part of the GPU still gives the CPUs' results, once `results_agree` has run.
  bool rewritten_results_agree(const Job& job);

  std::optional<double> cpu_watts(const Job& job);
  std::optional<double> gpu_watts(const Work& work);

  const Arrays<void*>& arrays() const { return arrays_; }

 private:
  void* allocate(std::size_t bytes);
  void fetch_fresh_results(const Job& job, const Part& part);

  std::vector<std::vector<char>> plain_memory_;
  Arrays<void*> arrays_;
  void* expected_ = nullptr;
  Rapl rapl_;
  std::optional<elastic::EnergyMeter> nvml_;
};

}  // namespace dataset
