#pragma once

#include <optional>

#include "predict/region_features.h"
#include "predict/roofline.h"

namespace elastic::predict {

/// The launch that a port would make of one call of the region.
Features launch_for(const RegionFeatures& region, const Gpu& gpu);
/// With a launch for each phase.
GpuSeconds seconds_on(const Gpu& gpu, const RegionFeatures& region);

/// What the GPU draws while it runs the kernel and waits for the transfers.
std::optional<double> watts_of(const Gpu& gpu, const GpuSeconds& seconds);

}  // namespace elastic::predict
