#include "measure/sample.h"

#include <algorithm>

namespace elastic::measure {

std::optional<report::Load> load_of(const std::string& kernel, const std::vector<KernelRecord>& records,
                                    const std::vector<Sample>& samples) {
  report::Load mean;
  double count = 0;
  for (const Sample& sample : samples) {
    const auto overlaps = [&](const KernelRecord& each) { return each.start < sample.end && sample.start < each.end; };
    const auto first = std::ranges::find_if(records, overlaps);
    if (first == records.end() || first->start > sample.start || first->end < sample.end || first->name != kernel ||
        std::any_of(first + 1, records.end(), overlaps)) {
      continue;
    }
    ++count;
    for (double report::Load::*part : {&report::Load::warps, &report::Load::issue, &report::Load::memory})
      mean.*part += (sample.load.*part - mean.*part) / count;
  }
  return count == 0 ? std::nullopt : std::optional(mean);
}

plan::Bottleneck bottleneck_of(const report::Load& load) {
  // No kernel gets all of either peak.
  constexpr double kSaturatesIssue = 0.85;
  constexpr double kSaturatesMemory = 0.75;
  if (load.memory >= kSaturatesMemory) return plan::Bottleneck::memory;
  return load.issue >= kSaturatesIssue ? plan::Bottleneck::issue : plan::Bottleneck::unknown;
}

}  // namespace elastic::measure
