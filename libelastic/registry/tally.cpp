#include "registry/tally.h"

namespace elastic::registry {

Tally& Tallies::of(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto [entry, added] = by_name_.try_emplace(name);
  if (added) {
    entry->second.name = name;
    entry->second.is_reported = are_reported_;
  }
  return entry->second;
}

std::vector<report::Kernel> Tallies::summary() {
  const std::lock_guard lock(mutex_);
  std::vector<report::Kernel> kernels;
  for (auto& [name, tally] : by_name_) {
    const std::lock_guard tally_lock(tally.mutex);
    report::Kernel& kernel = kernels.emplace_back(report::Kernel{.name = name,
                                                                 .verdict = tally.verdict,
                                                                 .last_reason = tally.last_reason.load(),
                                                                 .occupancy = tally.occupancy,
                                                                 .share = tally.share,
                                                                 .streams = tally.streams,
                                                                 .load = tally.load});
    for (std::size_t mode = 0; mode < kModes.size(); ++mode) kernel.launches[mode] = tally.launches[mode].load();
  }
  return kernels;
}

}  // namespace elastic::registry
