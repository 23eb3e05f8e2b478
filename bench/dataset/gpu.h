#pragma once

#include <cuda.h>
#include <elastic/elastic.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "job.h"

namespace dataset {

/// How much of the GPU a launch gets; nothing for an ordinary launch.
using Part = std::optional<elastic_size>;

/// The first GPU, with two lanes: a stream and a job's arrays each. Every call is checked, and a failure is thrown.
/// What it allocates lasts until the process ends.
class Gpu {
 public:
  /// Events resolve no less.
  static constexpr double kEventSeconds = 5e-7;

  explicit Gpu(const Arrays<std::size_t>& capacity);

  std::string name() const;
  /// As NVML spells it.
  std::string uuid() const;
  int attribute(CUdevice_attribute which) const;
  void* allocate_pinned(std::size_t bytes);

  // These queue work in the lane's stream.
  void send_inputs(int lane, const Job& job, const Arrays<void*>& from);
  void clear_output(int lane, const Job& job);
  void launch(int lane, const Job& job, const Part& part = {});
  void fetch_output(int lane, const Job& job, void* to);
  /// Records the lane's event of that number.
  void mark(int lane, std::size_t number);

  /// Does what the job's first launch with a part would wait for.
  void prepare(const Job& job);
  void wait();
  /// From mark 0 of `from_lane`, once both are over.
  double seconds_to_mark(int lane, std::size_t number, int from_lane = 0) const;

 private:
  struct Lane {
    CUstream stream = nullptr;
    Arrays<CUdeviceptr> arrays;
    std::vector<CUevent> marks;
  };

  elastic_launch_config config_of(int lane, const Job& job);

  CUdevice device_ = 0;
  CUmodule module_ = nullptr;
  std::array<Lane, 2> lanes_;
  std::map<const Kernel*, CUfunction> functions_;
};

}  // namespace dataset
