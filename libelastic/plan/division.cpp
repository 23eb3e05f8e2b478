#include "plan/division.h"

#include <algorithm>
#include <cmath>

namespace elastic::plan {
namespace {

std::vector<device::Share> share_every_sm(const Contest& contest, const std::vector<double>& parts) {
  const std::size_t count = parts.size();
  std::vector<std::uint32_t> seats(count);
  const auto taken = [&](std::size_t i) { return static_cast<double>(seats[i]) / contest.tenants[i].occupancy; };
  double total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    // A native tenant takes whatever the others leave.
    if (!contest.tenants[i].can_be_elastic) continue;
    seats[i] = std::max<std::uint32_t>(1, std::lround(parts[i] * contest.tenants[i].occupancy));
    total += taken(i);
  }
  // Rounding up may overfill the SM; whoever gained most by it gives a seat back.
  while (total > 1.001) {
    std::size_t donor = count;
    for (std::size_t i = 0; i < count; ++i) {
      if (seats[i] > 1 && (donor == count || taken(i) - parts[i] > taken(donor) - parts[donor])) donor = i;
    }
    if (donor == count) break;
    --seats[donor];
    total -= 1.0 / contest.tenants[donor].occupancy;
  }
  std::vector<device::Share> shares;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t occupancy = contest.tenants[i].occupancy;
    shares.push_back(
        {.sms = static_cast<std::uint16_t>(contest.sms),
         .of_each = static_cast<std::uint16_t>((seats[i] * device::kWholeSm + occupancy - 1) / occupancy)});
  }
  return shares;
}

std::vector<device::Share> split_into_sets(const Contest& contest, const std::vector<double>& parts) {
  std::vector<device::Share> shares;
  double reached = 0;
  for (const double part : parts) {
    const auto first = std::min<std::uint32_t>(std::lround(reached * contest.sms), contest.sms - 1);
    reached += part;
    const auto end = std::clamp<std::uint32_t>(std::lround(reached * contest.sms), first + 1, contest.sms);
    shares.push_back({static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(end - first), device::kWholeSm});
  }
  return shares;
}

}  // namespace

Division even_division(const Contest& contest, Division::Kind kind) {
  const std::size_t count = contest.tenants.size();
  return {.kind = kind,
          .parts = std::vector<double>(count, 1.0 / static_cast<double>(count)),
          .second_form = std::vector<bool>(count)};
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

Plan to_plan(const Contest& contest, const Division& division) {
  const auto shares = division.kind == Division::Kind::shared_sms ? share_every_sm(contest, division.parts)
                                                                  : split_into_sets(contest, division.parts);
  Plan plan = native_plan(contest);
  for (std::size_t i = 0; i < plan.size(); ++i) {
    if (!contest.tenants[i].can_be_elastic) continue;
    plan[i] = {.share = shares[i],
               .elastic = true,
               .exact = division.exact,
               .second_form = division.second_form[i],
               .urgent = division.urgent};
  }
  std::uint16_t& sms = plan[division.withdrawn_tenant].share.sms;
  sms -= static_cast<std::uint16_t>(std::lround(division.withdrawn_part * sms));
  return plan;
}

}  // namespace elastic::plan
