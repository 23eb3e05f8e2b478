#include "schedule/idle_detector.h"

#include <gtest/gtest.h>

namespace elastic::schedule {
namespace {

using namespace std::chrono_literals;

class IdleDetectorTest : public testing::Test {
 protected:
  void look(std::chrono::microseconds later, bool is_busy) { idle_detector.look(now += later, is_busy); }

  registry::Clock::time_point now{1h};
  IdleDetector idle_detector{now};
};

TEST_F(IdleDetectorTest, ItStopsAtOnceAndIsGoneMuchLater) {
  look(10ms, true);
  EXPECT_FALSE(idle_detector.has_stopped());
  look(400us, false);
  EXPECT_TRUE(idle_detector.has_stopped() && !idle_detector.is_gone());
  look(4ms, false);
  EXPECT_TRUE(idle_detector.is_gone());
}

TEST_F(IdleDetectorTest, PausesThatWereTakenForStopsAreWaitedOutForASecond) {
  const auto stops_in_pause = [this] {
    look(400us, false);
    look(700us, false);
    const bool has_stopped = idle_detector.has_stopped();
    look(100us, true);
    return has_stopped;
  };
  look(10ms, true);
  EXPECT_TRUE(stops_in_pause());
  look(400us, false);
  EXPECT_EQ(idle_detector.until_stopped(), 100us);
  look(50us, true);
  EXPECT_TRUE(stops_in_pause());
  EXPECT_FALSE(stops_in_pause());
  look(1s, true);
  EXPECT_TRUE(stops_in_pause());
}

}  // namespace
}  // namespace elastic::schedule
