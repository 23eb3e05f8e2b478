#pragma once

#include <cstdint>
#include <string_view>

#include "driver/gpu.h"
#include "plan/profile.h"
#include "registry/tally.h"

namespace elastic::measure {

inline constexpr std::uint32_t kMostRegisters = 255;

/// What a launch asks for beyond its function's footprint.
struct Demand {
  std::uint32_t threads = 0;
  std::uint32_t dynamic_shared_bytes = 0;
  int carveout_percent = -1;
};

struct Occupancy {
  std::uint32_t blocks_per_sm = 0;  ///< 0 if a block does not fit.
  std::string_view limited_by;
  plan::Resources block{};  ///< What the SM sets aside for one.
};

plan::Resources resources_of_sm(const driver::Gpu& gpu);

Occupancy occupancy_of(const driver::Gpu& gpu, const driver::Footprint& footprint, const Demand& demand);

/// The most registers that a thread can have without costing the SM a block.
std::uint32_t register_limit_for(const driver::Gpu& gpu, driver::Footprint footprint, const Demand& demand);

/// Notes a kernel's occupancy for the report. What CUPTI saw is not replaced by attributes.
void record_occupancy(registry::Tally& tally, report::Source source, const driver::Gpu& gpu,
                      const driver::Footprint& footprint, const Demand& demand);

}  // namespace elastic::measure
