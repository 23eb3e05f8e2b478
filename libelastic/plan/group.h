#pragma once

#include <cstdint>
#include <vector>

#include "plan/assignment.h"
#include "plan/profile.h"

namespace elastic::plan {

/// Partitions begin and end at multiples of this many SMs, which is also the most blocks of a cluster in them.
inline constexpr std::uint32_t kPartitionStep = 2;
/// The same for those that keep clusters, which is also the most blocks that a portable cluster has.
inline constexpr std::uint32_t kClusterStep = 8;
inline constexpr std::size_t kMostPartitions = 12;  ///< Of one context.

/// Tenants that are busy together, as a search sees them.
struct Group {
  std::vector<Profile> tenants;
  std::uint32_t sms = 0;
  Resources sm{};
  bool needs_room = false;  ///< For latency tenants, which are not among them and stay native.
  bool is_quick = false;    ///< A few trials are to give a provisional plan, where they can.
  Plan incumbent;           ///< If not empty, the plan that is in force.
  /// If one thread feeds them all: each tenant's part of the work that it has issued.
  std::vector<double> demand;
  /// They are two, and that thread has been seen to keep to those parts. So neither can stay ahead of the other.
  bool is_tied = false;
};

inline Plan native_plan(const Group& group) { return Plan(group.tenants.size()); }

/// The least share of an SM that has this many seats.
std::uint16_t share_for(std::uint32_t seats, std::uint32_t occupancy);

/// The part of the GPU's seats that an assignment holds, unless it is native.
double part_held(const Group& group, std::size_t tenant, const Assignment& assignment);

/// Cuts every assignment down to its tenant's cap, but leaves it a seat.
Plan within_caps(const Group& group, Plan plan);

}  // namespace elastic::plan
