#pragma once

#include "predict/inputs.h"
#include "predict/region_features.h"

// What the models of a region's time read. The first of each list is the estimate that they correct.
namespace elastic::predict {

const std::vector<std::string>& region_gpu_input_names();
Inputs region_gpu_inputs(const RegionFeatures& region, const Gpu& gpu);

const std::vector<std::string>& region_host_input_names();
Inputs region_host_inputs(const RegionFeatures& region, const Processor& host);

}  // namespace elastic::predict
