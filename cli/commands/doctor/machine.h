#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace elastic::cli {

struct InstalledGpu {
  std::string name;
  std::uint32_t architecture = 0;
  std::uint32_t sms = 0;
};

struct Machine {
  int driver_version = 0;  ///< 13000 for CUDA 13.0; 0 without a driver.
  std::vector<InstalledGpu> gpus;
  std::string problem;  ///< Why there is no driver, or no GPU.
};

/// Asks the driver in a process of its own and for a bounded time, since a broken one may hang or crash.
Machine survey_machine();

}  // namespace elastic::cli
