#include "plan/first_plan.h"

#include <algorithm>
#include <array>
#include <utility>

namespace elastic::plan {
namespace {

/// Such blocks mostly wait for their loads, so it takes many of them to make progress.
bool has_short_blocks(const Group& group, const Profile& tenant) {
  const Duration block = tenant.block_time(group.sms);
  return block > Duration() && block < kShortBlock;
}

}  // namespace

std::optional<Division> beside_native(const Group& group, std::size_t tenant, double part) {
  if (!group.tenants[tenant].can_be_elastic() || group.tenants[1 - tenant].is_capped()) return std::nullopt;
  Division division = evenly_shared(group);
  division.parts[tenant] = part;
  division.parts[1 - tenant] = 1 - part;
  division.manners[1 - tenant].native = true;
  // A surplus cannot get past a closed kernel's long blocks, but beside tiny launches exact workers land unevenly.
  const Profile& other = group.tenants[1 - tenant];
  const bool is_tiny = other.launch.count() > 0 && other.launch < kTinyLaunch;
  division.exact = (!other.can_be_elastic() && !is_tiny) || group.tenants[tenant].is_brief();
  division.urgent = true;
  return division;
}

std::vector<Division> likeliest_divisions(const Group& group) {
  const std::size_t longer = group.tenants[1].launch > group.tenants[0].launch ? 1 : 0;
  const bool is_light = has_short_blocks(group, group.tenants[longer]);
  std::array candidates = {beside_native(group, longer, is_light ? 0.5 : 0.25), beside_native(group, 1 - longer, 0.5)};
  // An SM favours its oldest warps, so workers that stay starve the other's blocks unless they mostly wait for memory.
  const double of_shorter = group.tenants[1 - longer].intensity;
  if (!is_light && of_shorter != 0 && group.tenants[longer].intensity > of_shorter)
    std::swap(candidates[0], candidates[1]);
  std::vector<Division> divisions;
  for (std::optional<Division>& candidate : candidates) {
    if (candidate) divisions.push_back(*std::move(candidate));
  }
  return divisions;
}

}  // namespace elastic::plan
