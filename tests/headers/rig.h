#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/property/launches.h"
#include "tests/support/interpreter/gpu.h"

namespace elastic::headers {

using device::Extent;
using interpreter::bytes_of;
using interpreter::Random;

/// A kernel that takes Blocks, with its other arguments and its logical launch.
struct Call {
  std::string kernel;
  Extent grid;
  Extent block;
  std::vector<interpreter::Bytes> arguments;
};

/// A compiled module in the interpreter, with a job and a share table. It plays the library.
class Rig {
 public:
  explicit Rig(const ptx::Module& module);

  /// Exact in size, on this rig's job and table.
  device::Workers workers(std::uint32_t count) const;
  interpreter::Launch launch_of(const Call& call, Extent physical_grid, const device::LaunchRecord& record) const;

  /// Says how it failed, or what it left in the job; empty if all is well.
  std::string run(const std::vector<interpreter::Launch>& launches, const interpreter::Schedule& schedule);

  /// Runs the whole grid with the windows, workers, helpers, tables and schedules that the seed picks.
  std::string run_at_random(const Call& call, std::uint64_t seed);

  device::Job job() { return memory.read<device::Job>(job_); }
  void set_share(device::Share share) { memory.write(shares_, device::make_table(share, sms())); }
  std::uint16_t sms() const { return static_cast<std::uint16_t>(gpu.sm_ids.size()); }

  interpreter::Gpu gpu;
  interpreter::Memory memory;

 private:
  interpreter::Program program_;
  std::uint64_t job_;
  std::uint64_t shares_;
};

/// Parses a file that the build compiled.
ptx::Module compiled_module(const std::string& name);

}  // namespace elastic::headers
