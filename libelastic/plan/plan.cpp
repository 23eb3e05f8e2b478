#include "plan/plan.h"

#include <algorithm>

#include "support/text.h"

namespace elastic::plan {
namespace {

const char* describe(Slices slices) {
  if (slices == Slices::shorter) return ", short slices";
  return slices == Slices::longer ? ", long slices" : "";
}

}  // namespace

bool Assignment::serves(const Assignment& wanted) const {
  if (confined || wanted.confined) return *this == wanted;
  if (!elastic || !wanted.elastic) return elastic == wanted.elastic;
  // Slices read no table: their share is the size that they were queued with.
  if (slices != Slices::none && share != wanted.share) return false;
  return second_form == wanted.second_form && urgent == wanted.urgent && resized == wanted.resized &&
         slices == wanted.slices && (!exact || (wanted.exact && share == wanted.share));
}

Plan native_plan(const Contest& contest) { return Plan(contest.tenants.size()); }

bool is_native(const Plan& plan) { return std::ranges::all_of(plan, &Assignment::is_native); }

std::vector<device::Share> partitions_of(const Plan& plan) {
  std::vector<device::Share> shares;
  for (const Assignment& assignment : plan) {
    if (assignment.confined) shares.push_back(assignment.share);
  }
  return shares;
}

std::uint16_t share_for(std::uint32_t seats, std::uint32_t occupancy) {
  return static_cast<std::uint16_t>((seats * device::kWholeSm + occupancy - 1) / occupancy);
}

double part_held(const Contest& contest, std::size_t tenant, const Assignment& assignment) {
  const std::uint32_t occupancy = contest.tenants[tenant].occupancy_when(assignment.resized);
  return static_cast<double>(assignment.share.sms * device::seats_for(assignment.share.of_each, occupancy)) /
         (contest.sms * occupancy);
}

Plan within_caps(const Contest& contest, Plan plan) {
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const Tenant& tenant = contest.tenants[i];
    if (!plan[i].elastic || part_held(contest, i, plan[i]) <= tenant.terms.cap) continue;
    device::Share& share = plan[i].share;
    const std::uint32_t occupancy = tenant.occupancy_when(plan[i].resized);
    const auto allowed = static_cast<std::uint32_t>(tenant.terms.cap * contest.sms * occupancy);
    const bool owns_its_sms = share.of_each == device::kWholeSm && share.sms < contest.sms;
    const std::uint32_t seats = std::clamp(owns_its_sms ? allowed : allowed / share.sms, 1U, occupancy);
    share.of_each = share_for(seats, occupancy);
    share.sms = static_cast<std::uint16_t>(std::clamp<std::uint32_t>(allowed / seats, 1, share.sms));
    if (share.sms < contest.sms) plan[i].exact = false;
  }
  return plan;
}

std::string describe(const Plan& plan) {
  std::string text;
  for (const Assignment& assignment : plan) {
    if (!text.empty()) text += " | ";
    if (assignment.confined || !assignment.elastic) {
      text += assignment.confined ? concat("a partition of ", assignment.share.sms, " SMs") : "native";
      continue;
    }
    text += concat(100 * assignment.share.of_each / device::kWholeSm, "% of ", assignment.share.sms, " SMs",
                   assignment.exact ? ", exact" : "", assignment.second_form ? ", second form" : "",
                   assignment.urgent ? ", urgent" : "", assignment.resized ? ", resized" : "",
                   describe(assignment.slices), assignment.leaves_room ? ", leaving room" : "");
  }
  return text;
}

}  // namespace elastic::plan
