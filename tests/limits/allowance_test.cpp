#include "limits/allowance.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>
#include <vector>

namespace elastic::limits {
namespace {

using namespace std::chrono_literals;

constexpr Clock::time_point kStart{1h};

/// A process that launches again as soon as its last launch has ended, and it may.
struct Tenant {
  explicit Tenant(peers::Turns& turns) : allowance(turns) {}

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

/// In each step every rank launches once, in any order. The GPU runs one launch at a time, and all wait for the last.
double part_in_lockstep(int count, double share, Clock::duration length, Clock::duration pause = {}) {
  peers::Turns turns;
  std::deque<Allowance> ranks;
  std::vector<std::pair<Clock::time_point, Allowance*>> launches;
  for (int each = 0; each < count; ++each) launches.emplace_back(kStart, &ranks.emplace_back(turns));
  std::minstd_rand chance;
  Clock::time_point now = kStart;
  int steps = 0;
  for (; now < kStart + 20s; now += pause, ++steps) {
    std::ranges::shuffle(launches, chance);
    for (auto& [at, rank] : launches) at = std::max(now, rank->opens_at(share, now));
    std::ranges::sort(launches);
    for (const auto& [at, rank] : launches) {
      rank->spend(length, at);
      now = std::max(now, at) + length;
    }
  }
  return Seconds(steps * count * length) / (now - kStart);
}

TEST(Allowance, ABusyTenantHasItsShareOfAnySecond) {
  for (const double share : {0.05, 0.25, 0.5, 0.75}) {
    for (const Clock::duration length : {200us, 3000us, 40000us}) {
      peers::Turns turns;
      Tenant tenant(turns);
      while (tenant.now < kStart + 4s) tenant.launch(share, length, 10us);
      for (auto from = kStart; from < kStart + 3s; from += 97ms)
        EXPECT_NEAR(tenant.part_of_second_from(from), share, 0.04) << share << ' ' << length.count();
    }
  }
}

TEST(Allowance, ATenantBelowItsShareIsNeverHeld) {
  peers::Turns turns;
  Tenant tenant(turns);
  for (int each = 0; each < 1000; ++each) tenant.launch(0.25, 2ms, 7ms);
  EXPECT_EQ(tenant.now, kStart + 1000 * 9ms);
}

TEST(Allowance, IdleTimeIsNotSavedUp) {
  peers::Turns turns;
  Tenant tenant(turns);
  tenant.launch(0.25, 1ms, 1min);
  const Clock::time_point back = tenant.now;
  while (tenant.now < back + 1s) tenant.launch(0.25, 1ms);
  EXPECT_NEAR(tenant.part_of_second_from(back), 0.25, 0.03);
}

TEST(Allowance, TheProcessesOfAJobDivideItsShareEvenly) {
  peers::Turns turns;
  std::deque<Tenant> tenants;
  for (int each = 0; each < 4; ++each) tenants.emplace_back(turns);
  for (;;) {
    Tenant& earliest = *std::ranges::min_element(tenants, {}, &Tenant::now);
    if (earliest.now > kStart + 3s) break;
    earliest.launch(0.6, 1ms);
  }
  for (const Tenant& tenant : tenants) EXPECT_NEAR(tenant.part_of_second_from(kStart + 1s), 0.15, 0.015);
}

TEST(Allowance, RanksThatWaitForEachOtherGetTheJobsShare) {
  for (const int ranks : {2, 4, 16}) {
    for (const double share : {0.25, 0.5, 0.75}) {
      for (const Clock::duration length : {200us, 3000us, 20000us})
        EXPECT_NEAR(part_in_lockstep(ranks, share, length), share, 0.03) << ranks << ' ' << length.count();
    }
  }
}

TEST(Allowance, RanksBelowTheJobsShareLoseLittle) { EXPECT_GT(part_in_lockstep(4, 0.75, 1ms, 12ms), 0.24); }

TEST(Allowance, AJobSavesUpOnlyAFewTurnsHoweverManyOneProcessHasHad) {
  peers::Turns turns;
  Tenant first(turns);
  Tenant second(turns);
  while (first.now < kStart + 1min) first.launch(0.25, 1ms);
  const Clock::time_point back = second.now = first.now + 1min;
  while (second.now < back + 1s) second.launch(0.25, 1ms);
  EXPECT_NEAR(second.part_of_second_from(back), 0.25, 0.04);
}

TEST(Allowance, NoRestIsEndless) {
  for (const std::uint64_t word : {std::uint64_t{0}, ~std::uint64_t{0}}) {
    peers::Turns turns{word, word};
    Tenant tenant(turns);
    tenant.launch(0.01, 1h);
    EXPECT_LE(tenant.allowance.opens_at(0.01, tenant.now) - tenant.now, Allowance::kLongestRest);
  }
}

}  // namespace
}  // namespace elastic::limits
