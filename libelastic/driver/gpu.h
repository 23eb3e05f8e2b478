#pragma once

#include <cuda.h>

#include <cstdint>
#include <string>

#include "support/result.h"

namespace elastic::driver {

/// The limits of a device.
struct Gpu {
  CUdevice device = 0;
  std::uint32_t architecture = 0;  ///< 90 for sm_90.
  std::uint32_t sms = 0;
  std::uint32_t threads_per_sm = 0;
  std::uint32_t registers_per_sm = 0;
  std::uint32_t shared_bytes_per_sm = 0;
  std::uint32_t shared_bytes_per_block = 0;  ///< With opting in.
  std::uint32_t reserved_shared_bytes = 0;
  int highest_priority = 0;  ///< Lower numbers go first.
  std::string name;
  std::string uuid;         ///< As NVML spells it. A MIG instance has its own.
  std::string parent_uuid;  ///< That of the whole GPU, which has the energy counter.
  bool is_under_mps = false;

  /// Whether a grid takes most SMs. Library kernels often have a block for each, or a few less.
  bool finds_wide(std::uint64_t blocks) const { return 2 * blocks > sms; }
};

/// What one block of a function takes, whatever the launch.
struct Footprint {
  std::uint32_t registers = 0;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t local_bytes = 0;
  std::uint32_t max_threads = 0;
};

/// These need no context.
bool is_under_mps(CUdevice device);
Result<std::string> uuid_of(CUdevice device);

Result<Gpu> describe_current_gpu();
Result<Footprint> footprint_of(CUfunction function);

}  // namespace elastic::driver
