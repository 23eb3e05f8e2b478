#pragma once

#include <vector>

#include "predict/device.h"
#include "rig.h"

namespace dataset {

/// Small ones only show that the program works.
std::vector<Job> calibration_jobs(bool are_small);

/// The rig must have room for those jobs.
elastic::predict::Device calibrate(Rig& rig, bool is_small);

}  // namespace dataset
