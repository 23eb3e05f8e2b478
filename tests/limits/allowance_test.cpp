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
  explicit Tenant(peers::Rests& rests) : allowance(rests) {}

  void launch(double share, Clock::duration length, Clock::duration pause = {}) {
    while (!gets_in(share)) {
    }
    run(length, pause);
  }

  /// If not, it sleeps until it may ask again.
  bool gets_in(double share) {
    const Clock::time_point asked_at = now;
    now = allowance.opens_at(share, asked_at);
    return now == asked_at;
  }

  void run(Clock::duration length, Clock::duration pause = {}) {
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

struct Job {
  explicit Job(int count) {
    for (int each = 0; each < count; ++each) processes.emplace_back(rests);
  }

  /// Every process launches once, and then all wait for the last. Their kernels overlap, and time counts only once.
  void step(double share, Clock::duration length) {
    std::vector<Tenant*> waiting;
    waiting.reserve(processes.size());
    for (Tenant& each : processes) waiting.push_back(&each);
    std::ranges::shuffle(waiting, chance);
    for (Clock::duration late{}; Tenant * each : waiting) each->now = now + (late += 10us);
    while (!waiting.empty()) {
      Tenant* next = *std::ranges::min_element(waiting, {}, &Tenant::now);
      if (!next->gets_in(share)) continue;
      next->allowance.spend(next->now + length - std::max(now, next->now), next->now);
      now = next->now + length;
      std::erase(waiting, next);
    }
  }

  peers::Rests rests;
  std::deque<Tenant> processes;
  std::minstd_rand chance;
  Clock::time_point now = kStart;
};

TEST(Allowance, ABusyTenantHasItsShareOfAnySecond) {
  for (const double share : {0.05, 0.25, 0.5, 0.75}) {
    for (const Clock::duration length : {200us, 3000us, 40000us}) {
      peers::Rests rests;
      Tenant tenant(rests);
      while (tenant.now < kStart + 4s) tenant.launch(share, length, 10us);
      for (auto from = kStart; from < kStart + 3s; from += 97ms)
        EXPECT_NEAR(tenant.part_of_second_from(from), share, 0.04) << share << ' ' << length.count();
    }
  }
}

TEST(Allowance, ATenantBelowItsShareIsNeverHeld) {
  peers::Rests rests;
  Tenant tenant(rests);
  for (int each = 0; each < 1000; ++each) tenant.launch(0.25, 2ms, 7ms);
  EXPECT_EQ(tenant.now, kStart + 1000 * 9ms);
}

TEST(Allowance, IdleTimeIsNotSavedUp) {
  peers::Rests rests;
  Tenant tenant(rests);
  tenant.launch(0.25, 1ms, 1min);
  const Clock::time_point back = tenant.now;
  while (tenant.now < back + 1s) tenant.launch(0.25, 1ms);
  EXPECT_NEAR(tenant.part_of_second_from(back), 0.25, 0.03);
}

TEST(Allowance, ATenantThatWakesLateStillHasItsShare) {
  peers::Rests rests;
  Tenant tenant(rests);
  while (tenant.now < kStart + 2s) {
    if (tenant.gets_in(0.75)) {
      tenant.run(1ms);
    } else {
      tenant.now += 2ms;
    }
  }
  EXPECT_NEAR(tenant.part_of_second_from(kStart + 1s), 0.75, 0.02);
}

TEST(Allowance, TheProcessesOfAJobHaveItsShareTogetherAndNoneStarves) {
  for (const Clock::duration length : {200us, 3000us, 40000us}) {
    Job job(4);
    for (Clock::time_point gpu_free_at; gpu_free_at < kStart + 21s;) {
      Tenant& next = *std::ranges::min_element(job.processes, {}, &Tenant::now);
      if (!next.gets_in(0.6)) continue;
      next.now = std::max(next.now, gpu_free_at);
      next.run(length);
      gpu_free_at = next.now;
    }
    double all = 0;
    for (const Tenant& process : job.processes) {
      double own = 0;
      for (auto from = kStart; from < kStart + 20s; from += 1s) own += process.part_of_second_from(from) / 20;
      EXPECT_GT(own, 0.1) << length.count();
      all += own;
    }
    EXPECT_NEAR(all, 0.6, 0.01) << length.count();
  }
}

TEST(Allowance, RanksInLockstepLoseOnlyWhatTheLimitCosts) {
  for (const int ranks : {2, 4, 16}) {
    for (const double share : {0.25, 0.5, 0.75}) {
      for (const Clock::duration length : {4ms, 8ms, 10ms, 40ms}) {
        Job job(ranks);
        for (int each = 0; each < 500; ++each) job.step(share, length);
        EXPECT_NEAR(Seconds(500 * length) / (job.now - kStart), share, 0.03) << ranks << ' ' << length.count();
      }
    }
  }
}

TEST(Allowance, NoRestIsEndless) {
  peers::Rests rests;
  Tenant tenant(rests);
  tenant.launch(0.01, 1h);
  const Clock::time_point ended = tenant.now;
  tenant.launch(0.01, 0s);
  EXPECT_EQ(tenant.now - ended, Allowance::kLongestRest);
}

TEST(Allowance, DamagedWordsCostOneRestAtMost) {
  for (int damaged = 0; damaged < 8; ++damaged) {
    const auto word = [damaged](int bit) { return (damaged & bit) == 0 ? 0 : ~std::uint64_t{0}; };
    peers::Rests rests{word(1), word(2), word(4)};
    Tenant tenant(rests);
    const Clock::time_point recovered = kStart + in_ticks(Allowance::kLongestRest);
    while (tenant.now < recovered + 1s) tenant.launch(0.25, 1ms);
    EXPECT_NEAR(tenant.part_of_second_from(recovered), 0.25, 0.02) << damaged;
  }
}

}  // namespace
}  // namespace elastic::limits
