#include "registry/tally.h"

#include <numeric>

#include "support/remedy.h"

namespace elastic::registry {
namespace {

/// What keeps a kernel from every mode matters more than why its last launch was native.
std::string remedy_of(const Tally& tally) {
  Reason reason = tally.against_rewriting != Reason::none ? tally.against_rewriting : tally.last_reason.load();
  if (reason == Reason::none) reason = tally.against_loop;
  return remedy_for(reason, tally.architecture, tally.can_be_confined);
}

/// Launches that are not yet accounted for are taken to be like the others.
void estimate_seconds(const Tally& tally, report::Kernel& kernel) {
  const auto known = std::reduce(tally.launches_in_seconds.begin(), tally.launches_in_seconds.end());
  if (known == 0) return;
  const double mean = std::reduce(tally.seconds.begin(), tally.seconds.end()) / static_cast<double>(known);
  auto& seconds = kernel.gpu_seconds.emplace();
  for (std::size_t mode = 0; mode < kModes.size(); ++mode) {
    const auto in_mode = static_cast<double>(tally.launches_in_seconds[mode]);
    seconds[mode] = static_cast<double>(kernel.launches[mode]) * (in_mode == 0 ? mean : tally.seconds[mode] / in_mode);
  }
}

}  // namespace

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
                                                                 .missing_modes = tally.missing_modes,
                                                                 .last_reason = tally.last_reason.load(),
                                                                 .occupancy = tally.occupancy,
                                                                 .share = tally.share,
                                                                 .streams = tally.streams,
                                                                 .load = tally.load,
                                                                 .remedy = remedy_of(tally),
                                                                 .route = tally.route});
    for (std::size_t mode = 0; mode < kModes.size(); ++mode) kernel.launches[mode] = tally.launches[mode].load();
    estimate_seconds(tally, kernel);
  }
  return kernels;
}

}  // namespace elastic::registry
