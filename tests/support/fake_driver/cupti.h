#pragma once

#include <cupti_activity.h>

#include <vector>

namespace fake {

using Activity = CUpti_ActivityKernel9;

/// Those that the last flush handed out.
std::vector<Activity>& flushed_activities();

}  // namespace fake
