#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/job.h"
#include "device/launch_record.h"
#include "device/share_table.h"
#include "rewrite/rewrite.h"
#include "tests/property/case.h"
#include "tests/support/interpreter/random.h"

// The host's side of rewritten kernels, with every choice left to chance.
namespace elastic::property {

using interpreter::Random;

struct PhysicalLaunch {
  device::Extent grid;
  device::Extent block;
  std::uint32_t dynamic_shared_bytes = 0;
  device::LaunchRecord record{};
};

/// What a launch may use.
struct Room {
  std::uint64_t job = 0;
  std::uint64_t shares = 0;
  std::uint32_t max_workers = 1;
  std::uint32_t max_resized_threads = 1;
};

PhysicalLaunch loop_launch(const device::Window& window, const device::Workers& workers);
/// The launch must have a serial.
PhysicalLaunch helpers_of(const PhysicalLaunch& launch, std::uint32_t count);
PhysicalLaunch slice_launch(const Case& logical, const device::Window& window);

/// Exact in size or with surplus, with one worker or more than there are blocks.
PhysicalLaunch random_launch(Random& random, const Case& logical, const device::Window& window,
                             const rewrite::Variant& variant, const Room& room);

/// Launches that together run the whole grid, in up to three windows.
std::vector<PhysicalLaunch> random_launches(Random& random, const Case& logical, const rewrite::Variant& variant,
                                            const Room& room);

/// Zeros, equal shares, an SM set or random entries; at times with `seats` that belong to another table.
device::ShareTable random_table(Random& random, std::uint32_t gpu_sms);

/// From 1 to `limit`, with small numbers as likely as large ones.
std::uint32_t any_magnitude(Random& random, std::uint32_t limit);

std::string describe(const PhysicalLaunch& launch);

/// Names the counters that are not zero; empty if there are none.
std::string find_leftovers(const device::Job& job);

}  // namespace elastic::property
