#pragma once

#include <initializer_list>
#include <vector>

#include "plan/group.h"

namespace elastic::plan {

inline constexpr decltype(Profile::offers) kLoop{{{Mode::loop}}};

inline Profile loops(std::uint32_t occupancy) { return {.occupancy = occupancy, .offers = kLoop}; }

inline Group group_of(std::initializer_list<std::uint32_t> occupancies) {
  Group group{.sms = 132};
  for (const std::uint32_t occupancy : occupancies) group.tenants.push_back(loops(occupancy));
  return group;
}

inline std::vector<std::uint32_t> seats_of(const Group& group, const Plan& plan) {
  std::vector<std::uint32_t> seats;
  seats.reserve(plan.size());
  for (std::size_t i = 0; i < plan.size(); ++i) {
    seats.push_back(device::seats_for(plan[i].share.of_each, group.tenants[i].occupancy));
  }
  return seats;
}

}  // namespace elastic::plan
