#include "plan/division.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace elastic::plan {
namespace {

using Group = std::vector<std::size_t>;

constexpr double kFullSm = 1.001;

Division normalised(Division division) {
  const double total = std::accumulate(division.parts.begin(), division.parts.end(), 0.0);
  for (double& part : division.parts) part /= total;
  return division;
}

std::vector<Group> groups_of(const Division& division) {
  if (division.kind == Division::Kind::mixture) return division.groups;
  std::vector<Group> groups(division.kind == Division::Kind::shared_sms ? 1 : division.parts.size());
  for (std::size_t tenant = 0; tenant < division.parts.size(); ++tenant)
    groups[tenant % groups.size()].push_back(tenant);
  return groups;
}

bool is_elastic(const Contest& contest, const Division& division, std::size_t tenant) {
  return contest.tenants[tenant].can_be_elastic && !division.manners[tenant].native;
}

/// Sets what the group's tenants have of each of its SMs, which make up `whole` of the GPU.
void share_sms(const Contest& contest, const Division& division, const Group& group, double whole, Plan& plan) {
  struct Seating {
    std::size_t tenant;
    double part;
    std::uint32_t occupancy;
    std::uint32_t seats;

    double taken() const { return static_cast<double>(seats) / occupancy; }
  };
  std::vector<Seating> seatings;
  double total = 0;
  for (const std::size_t tenant : group) {
    // A native tenant takes whatever the others leave.
    if (!is_elastic(contest, division, tenant)) continue;
    const double part = division.parts[tenant] / whole;
    const std::uint32_t occupancy = contest.tenants[tenant].occupancy_when(division.manners[tenant].resized);
    seatings.push_back({tenant, part, occupancy, std::max<std::uint32_t>(1, std::lround(part * occupancy))});
    total += seatings.back().taken();
  }
  // Rounding up may overfill the SM; whoever gained most by it gives a seat back.
  while (total > kFullSm) {
    Seating& donor = *std::ranges::max_element(
        seatings, {}, [](const Seating& each) { return each.seats > 1 ? each.taken() - each.part : -HUGE_VAL; });
    if (donor.seats == 1) break;
    --donor.seats;
    total -= 1.0 / donor.occupancy;
  }
  for (const Seating& each : seatings) plan[each.tenant].share.of_each = share_for(each.seats, each.occupancy);
}

Plan partitioned(const Contest& contest, const Division& division) {
  Plan plan = native_plan(contest);
  const auto count = static_cast<std::uint32_t>(plan.size());
  const std::uint32_t steps = contest.sms / kPartitionStep;
  double reached = 0;
  for (std::uint32_t tenant = 0, first = 0; tenant < count && count <= steps; ++tenant) {
    reached += division.parts[tenant];
    const auto end = std::clamp<std::uint32_t>(std::lround(reached * steps), first + 1, steps - (count - 1 - tenant));
    if (const Tenant& described = contest.tenants[tenant]; described.can_be_confined) {
      plan[tenant] = {.share = {static_cast<std::uint16_t>(first * kPartitionStep),
                                static_cast<std::uint16_t>((end - first) * kPartitionStep), device::kWholeSm},
                      .elastic = described.is_long && !described.is_sliced,
                      .confined = true};
    }
    first = end;
  }
  return plan;
}

}  // namespace

Division even_division(const Contest& contest, Division::Kind kind) {
  const std::size_t count = contest.tenants.size();
  Division division{.kind = kind, .parts = std::vector<double>(count), .manners = std::vector<Manner>(count)};
  Group tightest_first(count);
  std::iota(tightest_first.begin(), tightest_first.end(), 0);
  std::ranges::stable_sort(tightest_first, {}, [&](std::size_t tenant) {
    return contest.tenants[tenant].terms.cap / contest.tenants[tenant].terms.weight;
  });
  double left = 1;
  double weights = 0;
  for (const Tenant& tenant : contest.tenants) weights += tenant.terms.weight;
  for (const std::size_t tenant : tightest_first) {
    const Terms& terms = contest.tenants[tenant].terms;
    division.parts[tenant] = std::min(terms.cap, left * terms.weight / weights);
    left -= division.parts[tenant];
    weights -= terms.weight;
    if (contest.tenants[tenant].is_sliced) division.manners[tenant].slices = Slices::usual;
  }
  return normalised(std::move(division));
}

Division evenly_shared(const Contest& contest) {
  const bool all_elastic = std::ranges::all_of(contest.tenants, &Tenant::can_be_elastic);
  Division shared = even_division(contest, Division::Kind::shared_sms);
  // A surplus finds its way to the right seats, but it is free only between two long kernels that fill their SMs.
  shared.exact = !all_elastic || contest.tenants.size() > 2 || std::ranges::any_of(contest.tenants, &Tenant::is_brief);
  shared.urgent = !all_elastic;
  return shared;
}

Division mixture_of(const Contest& contest, const std::vector<std::size_t>& order, std::size_t groups) {
  Division division = even_division(contest, Division::Kind::mixture);
  division.groups.resize(groups);
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const std::size_t place = rank % groups;
    division.groups[rank / groups % 2 == 0 ? place : groups - 1 - place].push_back(order[rank]);
  }
  return division;
}

bool fits(const Contest& contest, const Division& division) {
  return std::ranges::all_of(groups_of(division), [&](const Group& group) {
    double taken = 0;
    for (const std::size_t tenant : group) {
      if (contest.tenants[tenant].can_be_elastic)
        taken += 1.0 / contest.tenants[tenant].occupancy_when(division.manners[tenant].resized);
    }
    return taken <= kFullSm;
  });
}

Division shifted(Division division, std::size_t tenant, double change) {
  const auto count = static_cast<double>(division.parts.size());
  const double least = 1 / (8 * count);
  const double before = division.parts[tenant];
  const double after = std::clamp(before + change, least, 1 - least * (count - 1));
  for (double& part : division.parts) part *= (1 - after) / (1 - before);
  division.parts[tenant] = after;
  return division;
}

Division scaled(Division division, const std::vector<double>& factors) {
  std::ranges::transform(division.parts, factors, division.parts.begin(), std::multiplies());
  return normalised(std::move(division));
}

Plan to_plan(const Contest& contest, const Division& division) {
  if (division.kind == Division::Kind::partitions) return partitioned(contest, division);
  Plan plan = native_plan(contest);
  double reached = 0;
  for (const Group& group : groups_of(division)) {
    double whole = 0;
    for (const std::size_t tenant : group) whole += division.parts[tenant];
    if (division.kind == Division::Kind::shared_sms) whole = 1;
    const auto first = std::min<std::uint32_t>(std::lround(reached * contest.sms), contest.sms - 1);
    reached += whole;
    const auto end = std::clamp<std::uint32_t>(std::lround(reached * contest.sms), first + 1, contest.sms);
    for (const std::size_t tenant : group) {
      if (!is_elastic(contest, division, tenant)) continue;
      const Manner& manner = division.manners[tenant];
      plan[tenant] = {.share = {static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(end - first)},
                      .elastic = true,
                      .exact = division.exact,
                      .second_form = manner.second_form,
                      .urgent = division.urgent,
                      .resized = manner.resized,
                      .slices = manner.slices};
    }
    share_sms(contest, division, group, whole, plan);
  }
  std::uint16_t& sms = plan[division.withdrawn_tenant].share.sms;
  sms -= static_cast<std::uint16_t>(std::lround(division.withdrawn_part * sms));
  return within_caps(contest, std::move(plan));
}

}  // namespace elastic::plan
