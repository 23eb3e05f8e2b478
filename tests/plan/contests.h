#pragma once

#include <initializer_list>
#include <vector>

#include "plan/plan.h"

namespace elastic::plan {

inline Contest contest_of(std::initializer_list<std::uint32_t> occupancies) {
  Contest contest{.sms = 132};
  for (const std::uint32_t occupancy : occupancies) contest.tenants.push_back({occupancy, true});
  return contest;
}

inline std::vector<std::uint32_t> seats_of(const Contest& contest, const Plan& plan) {
  std::vector<std::uint32_t> seats;
  seats.reserve(plan.size());
  for (std::size_t i = 0; i < plan.size(); ++i) {
    seats.push_back(device::seats_for(plan[i].share.of_each, contest.tenants[i].occupancy));
  }
  return seats;
}

}  // namespace elastic::plan
