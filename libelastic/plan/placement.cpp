#include "plan/placement.h"

#include <algorithm>
#include <vector>

#include "plan/group.h"

namespace elastic::plan {

device::Share place_partition(double part, std::uint32_t gpu_sms, device::Share before,
                              std::span<const device::Share> taken) {
  constexpr int kStep = kPartitionStep;
  const int all = static_cast<int>(gpu_sms) / kStep * kStep;
  const int sms = std::max(kStep, static_cast<int>(part * all + 1e-6) / kStep * kStep);
  std::vector<device::Share> distinct;
  for (const device::Share other : taken) {
    if (other.sms != 0 && std::ranges::count(distinct, other) == 0) distinct.push_back(other);
  }
  if (distinct.size() >= kMostPartitions) {
    std::erase_if(distinct, [sms](device::Share other) { return other.sms > sms; });
    const auto merit = [taken](device::Share each) { return std::pair(each.sms, -std::ranges::count(taken, each)); };
    return distinct.empty() ? device::Share{} : std::ranges::max(distinct, {}, merit);
  }
  std::vector<int> starts = {before.first_sm, 0};
  for (const device::Share other : taken) starts.push_back(other.first_sm + other.sms);
  for (int& start : starts) start = std::min(start, all - sms);
  const auto overlap = [&](int start) {
    int shared = 0;
    for (const device::Share other : taken)
      shared += std::max(0, std::min(start + sms, other.first_sm + other.sms) - std::max<int>(start, other.first_sm));
    return shared;
  };
  const int first = std::ranges::min(starts, {}, overlap);
  return {static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(sms), device::kWholeSm};
}

}  // namespace elastic::plan
