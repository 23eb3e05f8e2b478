#include "limits/allowance.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <vector>

namespace elastic::limits {
namespace {

using namespace std::chrono_literals;

constexpr Clock::time_point kStart{1h};

/// A process that launches again as soon as its last launch has ended, and it may.
struct Tenant {
  explicit Tenant(peers::Word& next_turn) : allowance(next_turn) {}

  void launch(double share, Clock::duration length, Clock::duration pause = {}) {
    now = std::max(now, allowance.opens_at(share, now));
    busy.emplace_back(now, now + length);
    allowance.spend(length, now);
    now += length + pause;
  }

  double part_of_second_from(Clock::time_point from) const {
    Seconds sum{};
    for (const auto& [start, end] : busy)
      sum += std::max<Seconds>(0s, std::min(end, from + 1s) - std::max(start, from));
    return sum.count();
  }

  Allowance allowance;
  Clock::time_point now = kStart;
  std::vector<std::pair<Clock::time_point, Clock::time_point>> busy;
};

TEST(Allowance, ABusyTenantHasItsShareOfAnySecond) {
  for (const double share : {0.05, 0.25, 0.5, 0.75}) {
    for (const Clock::duration length : {200us, 3000us, 40000us}) {
      peers::Word next_turn{0};
      Tenant tenant(next_turn);
      while (tenant.now < kStart + 4s) tenant.launch(share, length, 10us);
      for (auto from = kStart; from < kStart + 3s; from += 97ms)
        EXPECT_NEAR(tenant.part_of_second_from(from), share, 0.04) << share << ' ' << length.count();
    }
  }
}

TEST(Allowance, ATenantBelowItsShareIsNeverHeld) {
  peers::Word next_turn{0};
  Tenant tenant(next_turn);
  for (int each = 0; each < 1000; ++each) tenant.launch(0.25, 2ms, 7ms);
  EXPECT_EQ(tenant.now, kStart + 1000 * 9ms);
}

TEST(Allowance, IdleTimeIsNotSavedUp) {
  peers::Word next_turn{0};
  Tenant tenant(next_turn);
  tenant.launch(0.25, 1ms, 1min);
  const Clock::time_point back = tenant.now;
  while (tenant.now < back + 1s) tenant.launch(0.25, 1ms);
  EXPECT_NEAR(tenant.part_of_second_from(back), 0.25, 0.03);
}

TEST(Allowance, TheProcessesOfAJobDivideItsShareEvenly) {
  peers::Word next_turn{0};
  std::deque<Tenant> tenants;
  for (int each = 0; each < 4; ++each) tenants.emplace_back(next_turn);
  for (;;) {
    Tenant& earliest = *std::ranges::min_element(tenants, {}, &Tenant::now);
    if (earliest.now > kStart + 3s) break;
    earliest.launch(0.6, 1ms);
  }
  for (const Tenant& tenant : tenants) EXPECT_NEAR(tenant.part_of_second_from(kStart + 1s), 0.15, 0.015);
}

TEST(Allowance, NoRestIsEndless) {
  for (const std::uint64_t word : {std::uint64_t{0}, ~std::uint64_t{0}}) {
    peers::Word next_turn{word};
    Tenant tenant(next_turn);
    tenant.launch(0.01, 1h);
    EXPECT_LE(tenant.allowance.opens_at(0.01, tenant.now) - tenant.now, Allowance::kLongestRest);
  }
}

}  // namespace
}  // namespace elastic::limits
