#include "plan/group.h"

#include <algorithm>

namespace elastic::plan {

std::uint16_t share_for(std::uint32_t seats, std::uint32_t occupancy) {
  return static_cast<std::uint16_t>((seats * device::kWholeSm + occupancy - 1) / occupancy);
}

double part_held(const Group& group, std::size_t tenant, const Assignment& assignment) {
  const std::uint32_t occupancy = group.tenants[tenant].occupancy_when(assignment.resized);
  return static_cast<double>(assignment.share.sms * device::seats_for(assignment.share.of_each, occupancy)) /
         (group.sms * occupancy);
}

Plan within_caps(const Group& group, Plan plan) {
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const Profile& tenant = group.tenants[i];
    if (!plan[i].is_elastic() || part_held(group, i, plan[i]) <= tenant.goals.cap) continue;
    device::Share& share = plan[i].share;
    const std::uint32_t occupancy = tenant.occupancy_when(plan[i].resized);
    const auto allowed = static_cast<std::uint32_t>(tenant.goals.cap * group.sms * occupancy);
    const bool owns_its_sms = share.of_each == device::kWholeSm && share.sms < group.sms;
    const std::uint32_t seats = std::clamp(owns_its_sms ? allowed : allowed / share.sms, 1U, occupancy);
    share.of_each = share_for(seats, occupancy);
    share.sms = static_cast<std::uint16_t>(std::clamp<std::uint32_t>(allowed / seats, 1, share.sms));
    if (share.sms < group.sms) plan[i].exact = false;
  }
  return plan;
}

}  // namespace elastic::plan
