#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/result.h"

namespace elastic::predict {

/// The coefficients of a GPU or of the host's CPUs. Rates are of all units together, in what one thread does.
struct Processor {
  std::string name;
  double units = 0;    ///< SMs or cores.
  double threads = 0;  ///< That are resident at a time.
  double cache_bytes = 0;

  double integer_per_second = 0;
  double fp32_per_second = 0;  ///< A multiply-add is one.
  double fp64_per_second = 0;
  double special_per_second = 0;
  double shared_accesses_per_second = 0;
  double atomics_per_second = 0;            ///< On addresses that differ.
  double colliding_atomics_per_second = 0;  ///< On a few.
  double gathers_per_second = 0;
  double memory_bytes_per_second = 0;
  double cache_bytes_per_second = 0;

  double operation_seconds = 0;  ///< Of one multiply-add that waits for the last.
  double load_seconds = 0;       ///< The same for a load that misses the nearest cache.
  double launch_seconds = 0;     ///< Of an empty kernel or parallel loop.

  std::optional<double> watts;  ///< Under load.
  bool watts_are_estimated = false;
};

struct Gpu : Processor {
  double transfer_bytes_per_second = 0;  ///< To and from pinned memory.
  double transfer_seconds = 0;           ///< Of the least copy there and back.
};

/// A machine's description.
struct Device {
  std::optional<Gpu> gpu;
  Processor host;
};

std::string to_json(const Device& device);
Result<Device> device_from_json(std::string_view text);
/// An error names the file.
Result<Device> read_device(const std::string& path);

}  // namespace elastic::predict
