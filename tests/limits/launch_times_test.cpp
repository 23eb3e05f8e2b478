#include "limits/launch_times.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace elastic::limits {
namespace {

using namespace std::chrono_literals;

Seconds alone(LaunchTimes& times, const Work& work, Seconds time) { return times.charge(work, time, time); }

/// Two ranks at a quarter each. The one that is ready first waits for the other within its kernel.
Seconds step_after_many(const Work& collective) {
  std::array<LaunchTimes, 2> ranks;
  std::array<Seconds, 2> rests = {10s, 0s};
  for (LaunchTimes& rank : ranks) alone(rank, collective, 1ms);
  Seconds step{};
  for (int round = 0; round < 100; ++round) {
    step = std::ranges::max(rests) + 1ms;
    for (const int rank : {0, 1}) rests[rank] = 3 * alone(ranks[rank], collective, step - rests[rank]);
  }
  return step;
}

TEST(LaunchTimes, RanksThatWaitForEachOtherDoNotRestEverLonger) {
  EXPECT_NEAR(step_after_many({.has_collective = true}).count(), 4e-3, 1e-6);
  EXPECT_LT(step_after_many({}), 100ms);
}

TEST(LaunchTimes, AKernelThatHasBecomeLongerPaysFromItsThirdLaunch) {
  LaunchTimes times;
  EXPECT_EQ(alone(times, {}, 1ms), 1ms);
  EXPECT_EQ(alone(times, {}, 20ms), 20ms);
  for (int each = 0; each < 2; ++each) EXPECT_LT(alone(times, {}, 500ms), 50ms);
  EXPECT_EQ(alone(times, {}, 500ms), 500ms);
  EXPECT_EQ(alone(times, {.kind = 1}, 2s), 2s);
  EXPECT_EQ(times.expected({}, 0s), 500ms);
  EXPECT_EQ(times.shortest({}), 1ms);
}

int timed_of(int launches, LaunchTimes& times, const Work& work, Seconds time) {
  int timed = 0;
  for (int each = 0; each < launches; ++each) {
    if (!times.needs_own_time(work)) continue;
    alone(times, work, time);
    ++timed;
  }
  return timed;
}

TEST(LaunchTimes, OnlyBriefLaunchesGoWithoutATimeOfTheirOwn) {
  LaunchTimes times;
  EXPECT_EQ(timed_of(8, times, {}, 20us), 8);
  EXPECT_LT(timed_of(1000, times, {}, 20us), 100);
  EXPECT_EQ(timed_of(100, times, {.kind = 1}, 1ms), 100);
  EXPECT_EQ(timed_of(100, times, {.kind = 2, .has_collective = true}, 20us), 100);
}

TEST(LaunchTimes, ABriefKernelThatHasBecomeLongIsTimedAgain) {
  LaunchTimes times;
  timed_of(100, times, {}, 20us);
  EXPECT_GT(timed_of(1000, times, {}, 2ms), 900);

  timed_of(100, times, {.kind = 1}, 20us);
  alone(times, {Work::kGroup}, 400ms);
  EXPECT_EQ(timed_of(500, times, {.kind = 1}, 20us), 500);
}

TEST(LaunchTimes, LaunchesThatEndTogetherPayForAllOfTheirTime) {
  LaunchTimes times;
  for (const Seconds added : {100ms, 0ms, 0ms, 100ms, 0ms, 0ms}) EXPECT_EQ(times.charge({}, 100ms, added), added);
}

}  // namespace
}  // namespace elastic::limits
