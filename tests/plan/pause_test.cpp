#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "plan/batch_floor.h"
#include "plan/pause_rule.h"

namespace elastic::plan {
namespace {

/// The part of ten seconds for which the batch runs, and its longest pause. It is looked at every 4 ms.
std::pair<double, Duration> batch_beside(const std::function<bool(Time)>& has_request) {
  BatchFloor floor;
  Time turn_ends{};
  Duration runs{};
  Duration pause{};
  Duration longest{};
  for (Time now = 1s; now < 11s; now += 4ms) {
    if (floor.look(now, has_request(now) && now >= turn_ends)) turn_ends = now + kTurnOfBatch;
    const bool is_paused = has_request(now) && now >= turn_ends;
    pause = is_paused ? pause + 4ms : Duration();
    runs += is_paused ? 0ms : 4ms;
    longest = std::max(longest, pause);
  }
  EXPECT_NEAR(floor.yielded() / 1s, (10s - runs) / 1s, 0.01);
  return {runs / 10s, longest};
}

TEST(BatchFloor, LeavesATenthBesideAServerThatIsNeverIdleOrHardlyEver) {
  for (const int idle_in_25 : {0, 1}) {
    const auto [part, longest] = batch_beside([=](Time now) { return std::lround(now / 4ms) % 25 >= idle_in_25; });
    EXPECT_GE(part, 0.1);
    EXPECT_LE(longest, 80ms);
  }
}

TEST(BatchFloor, InterruptsNoRequestOfAServerThatIsOftenIdle) {
  EXPECT_NEAR(batch_beside([](Time now) { return std::lround(now / 4ms) % 20 < 15; }).first, 0.25, 0.001);
}

TEST(PauseRule, ExpectsNearlyEveryRequestButNoneAfterALongSilence) {
  for (const int burst : {1, 30, 90, 110, 500}) {
    PauseRule rule;
    int unexpected = 0;
    for (int each = 0; each < 10000; ++each) {
      const Duration gap = each % burst == 0 ? 20s : 5ms;
      if (!rule.expects_request(gap)) ++unexpected;
      rule.add_gap(gap);
    }
    EXPECT_LE(unexpected, 100) << burst;
    EXPECT_FALSE(rule.expects_request(41s));
  }
}

/// A request of 4 ms, which has a part of its speed until the batch pauses.
class MadeUpServer : public ::testing::Test {
 protected:
  Duration serve() {
    const std::optional<Duration> delay = rule.delay();
    Duration length = alone / speed;
    if (delay && *delay < length) length = alone + *delay * (1 - speed) + wait + Duration(random() % 300);
    rule.add({now += 3 * length, length, 100, delay, has_checkpoints}, target);
    return length;
  }
  /// Their 99th percentile.
  Duration serve(std::size_t requests) {
    std::vector<Duration> lengths(requests);
    for (Duration& length : lengths) length = serve();
    std::ranges::sort(lengths);
    return lengths[requests * 99 / 100];
  }

  PauseRule rule;
  Time now = 1s;
  Duration alone = 4ms;
  double speed = 0.25;
  Duration wait{};
  Duration target{};
  bool has_checkpoints = true;
  std::minstd_rand random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
};

TEST_F(MadeUpServer, GetsPausesThatHelpAndTheirTrialsStayOutOfItsTail) {
  EXPECT_FALSE(rule.wants_checkpoints());
  serve(10);
  EXPECT_LT(serve(10'000), 4.4ms);
  EXPECT_TRUE(rule.wants_checkpoints());
}

TEST_F(MadeUpServer, SeldomTriesPausesThatDoNotHelp) {
  speed = 0.9;
  int paused = 0;
  for (int request = 0; request < 10'000; ++request, serve()) paused += rule.delay() ? 1 : 0;
  EXPECT_LT(paused, 100);
  EXPECT_FALSE(rule.wants_checkpoints());
  EXPECT_STREQ(rule.cause_of_miss(), "pausing other work does not shorten its requests");
}

TEST_F(MadeUpServer, LosesThemOnceItIsStuckBehindThePausedBatch) {
  serve(100);
  wait = kLongestYield;
  serve(25);
  EXPECT_EQ(serve(20), 16ms);
}

TEST_F(MadeUpServer, LosesThemOnceItsRequestsHaveNoEnd) {
  serve(100);
  for (std::size_t request = 0; request < kRequestsPerTrial; ++request) rule.add_unended(now);
  EXPECT_FALSE(rule.delay() || rule.wants_checkpoints());
}

TEST_F(MadeUpServer, IsNotJudgedBeforeTheBatchHasCheckpoints) {
  has_checkpoints = false;
  wait = 12ms;
  serve(100);
  EXPECT_EQ(rule.delay(), Duration());
}

TEST_F(MadeUpServer, HasDecidedAfterOneTrialWithoutPausesAndOneWith) {
  for (std::size_t i = 0; i < 2 * kRequestsPerTrial; ++i, serve()) EXPECT_FALSE(rule.has_decided());
  EXPECT_TRUE(rule.has_decided());
}

TEST_F(MadeUpServer, TakesOnlyWhatItsTargetNeeds) {
  target = 8ms;
  serve(150);
  const Duration tail = serve(5000);
  EXPECT_TRUE(tail > 6.8ms && tail <= target) << tail.count();
  alone = 6ms;
  serve(10);
  EXPECT_LE(serve(1000), target);
}

TEST_F(MadeUpServer, TakesAllForATargetThatCannotBeMet) {
  target = 3ms;
  serve(100);
  EXPECT_EQ(rule.delay(), Duration());
  EXPECT_STREQ(rule.cause_of_miss(), "its requests take longer even while other work pauses");
}

}  // namespace
}  // namespace elastic::plan
