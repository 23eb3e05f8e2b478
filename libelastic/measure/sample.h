#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/cupti.h"
#include "plan/profile.h"
#include "report/report.h"

namespace elastic::measure {

/// The whole GPU's counters over a short time, on the clock of CUPTI's records.
struct Sample {
  GpuTime start{};
  GpuTime end{};
  report::Load load;
};

/// The mean of the samples in which only this kernel ran; empty if there is none.
std::optional<report::Load> load_of(const std::string& kernel, const std::vector<KernelRecord>& records,
                                    const std::vector<Sample>& samples);

plan::Bottleneck bottleneck_of(const report::Load& load);

}  // namespace elastic::measure
