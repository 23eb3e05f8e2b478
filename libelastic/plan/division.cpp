#include "plan/division.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace elastic::plan {
namespace {

using SmSet = std::vector<std::size_t>;

constexpr double kFullSm = 1.001;

Division normalised(Division division) {
  const double total = std::accumulate(division.parts.begin(), division.parts.end(), 0.0);
  for (double& part : division.parts) part /= total;
  return division;
}

std::vector<SmSet> sets_of(const Division& division) {
  if (division.kind == Division::Kind::mixture) return division.sets;
  std::vector<SmSet> sets(division.kind == Division::Kind::shared_sms ? 1 : division.parts.size());
  for (std::size_t tenant = 0; tenant < division.parts.size(); ++tenant) sets[tenant % sets.size()].push_back(tenant);
  return sets;
}

bool is_elastic(const Group& group, const Division& division, std::size_t tenant) {
  return group.tenants[tenant].can_be_elastic() && !division.manners[tenant].native;
}

/// Sets what the set's tenants have of each of its SMs, which make up `whole` of the GPU.
void share_sms(const Group& group, const Division& division, const SmSet& set, double whole, Plan& plan) {
  struct Seating {
    std::size_t tenant;
    double part;
    std::uint32_t occupancy;
    std::uint32_t seats;

    double taken() const { return static_cast<double>(seats) / occupancy; }
  };
  std::vector<Seating> seatings;
  double total = 0;
  for (const std::size_t tenant : set) {
    // A native tenant takes whatever the others leave.
    if (!is_elastic(group, division, tenant)) continue;
    const double part = division.parts[tenant] / whole;
    const std::uint32_t occupancy = group.tenants[tenant].occupancy_when(division.manners[tenant].resized);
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

Plan partitioned(const Group& group, const Division& division) {
  Plan plan = native_plan(group);
  const auto count = static_cast<std::uint32_t>(plan.size());
  const std::uint32_t step = division.keeps_clusters ? kClusterStep : kPartitionStep;
  const std::uint32_t all = group.sms / kPartitionStep * kPartitionStep;
  if (count * step > all) return plan;
  // The SMs that fit no whole cluster come last, and a native tenant could not tell that they are its own.
  SmSet order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](std::size_t tenant) { return division.manners[tenant].native; });
  double reached = 0;
  for (std::uint32_t place = 0, first = 0; place < count; ++place) {
    const std::size_t tenant = order[place];
    const Profile& described = group.tenants[tenant];
    const Manner& manner = division.manners[tenant];
    reached += division.parts[tenant];
    const std::uint32_t later = count - 1 - place;
    const std::uint32_t end = later == 0 ? all
                                         : step * std::clamp<std::uint32_t>(std::lround(reached * all / step),
                                                                            first / step + 1, all / step - later);
    if (manner.native) {
      if (manner.mechanism) plan[tenant] = {device::whole_gpu(group.sms), *manner.mechanism};
    } else if (described.can_be_confined()) {
      plan[tenant] = {
          .share = {static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(end - first), device::kWholeSm},
          .mechanism = manner.mechanism.value_or(described.offer_of(Divides::sms).mechanism),
          .second_form = division.keeps_clusters,
          .grows = described.is_long && described.divides(Divides::seats)};
    }
    first = end;
  }
  return plan;
}

}  // namespace

Division even_division(const Group& group, Division::Kind kind) {
  const std::size_t count = group.tenants.size();
  Division division{.kind = kind, .parts = std::vector<double>(count), .manners = std::vector<Manner>(count)};
  division.keeps_clusters =
      std::ranges::any_of(group.tenants, &Profile::has_large_clusters) && 2 * count * kClusterStep <= group.sms;
  SmSet tightest_first(count);
  std::iota(tightest_first.begin(), tightest_first.end(), 0);
  std::ranges::stable_sort(tightest_first, {}, [&](std::size_t tenant) {
    return group.tenants[tenant].goals.cap / group.tenants[tenant].goals.weight;
  });
  double left = 1;
  double weights = 0;
  for (const Profile& tenant : group.tenants) weights += tenant.goals.weight;
  for (const std::size_t tenant : tightest_first) {
    const Goals& goals = group.tenants[tenant].goals;
    division.parts[tenant] = std::min(goals.cap, left * goals.weight / weights);
    left -= division.parts[tenant];
    weights -= goals.weight;
  }
  return normalised(std::move(division));
}

Division evenly_shared(const Group& group) {
  const bool all_elastic = std::ranges::all_of(group.tenants, &Profile::can_be_elastic);
  Division shared = even_division(group, Division::Kind::shared_sms);
  // A surplus finds its way to the right seats, but it is free only between two long kernels that fill their SMs.
  shared.exact = !all_elastic || group.tenants.size() > 2 || std::ranges::any_of(group.tenants, &Profile::is_brief);
  shared.urgent = !all_elastic;
  return shared;
}

Division mixture_of(const Group& group, const std::vector<std::size_t>& order, std::size_t sets) {
  Division division = even_division(group, Division::Kind::mixture);
  division.sets.resize(sets);
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const std::size_t place = rank % sets;
    division.sets[rank / sets % 2 == 0 ? place : sets - 1 - place].push_back(order[rank]);
  }
  return division;
}

bool fits(const Group& group, const Division& division) {
  return std::ranges::all_of(sets_of(division), [&](const SmSet& set) {
    double taken = 0;
    for (const std::size_t tenant : set) {
      if (group.tenants[tenant].can_be_elastic())
        taken += 1.0 / group.tenants[tenant].occupancy_when(division.manners[tenant].resized);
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

Plan to_plan(const Group& group, const Division& division) {
  if (division.kind == Division::Kind::partitions) return partitioned(group, division);
  Plan plan = native_plan(group);
  double reached = 0;
  for (const SmSet& set : sets_of(division)) {
    double whole = 0;
    for (const std::size_t tenant : set) whole += division.parts[tenant];
    if (division.kind == Division::Kind::shared_sms) whole = 1;
    const auto first = std::min<std::uint32_t>(std::lround(reached * group.sms), group.sms - 1);
    reached += whole;
    const auto end = std::clamp<std::uint32_t>(std::lround(reached * group.sms), first + 1, group.sms);
    for (const std::size_t tenant : set) {
      if (!is_elastic(group, division, tenant)) continue;
      const Manner& manner = division.manners[tenant];
      plan[tenant] = {.share = {static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(end - first)},
                      .mechanism = manner.mechanism.value_or(group.tenants[tenant].elastic_offer().mechanism),
                      .exact = division.exact,
                      .second_form = manner.second_form,
                      .urgent = division.urgent,
                      .resized = manner.resized,
                      .slices = manner.slices};
    }
    share_sms(group, division, set, whole, plan);
  }
  std::uint16_t& sms = plan[division.withdrawn_tenant].share.sms;
  sms -= static_cast<std::uint16_t>(std::lround(division.withdrawn_part * sms));
  return within_caps(group, std::move(plan));
}

}  // namespace elastic::plan
