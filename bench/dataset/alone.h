#pragma once

#include "journal.h"
#include "rig.h"

namespace dataset {

/// The row of a job that has the machine to itself: times and power on each side, and its speed on parts of the GPU.
Json measure_alone(Rig& rig, const Job& job);

}  // namespace dataset
