#include "schedule/presence.h"

#include <gtest/gtest.h>

namespace elastic::schedule {
namespace {

using namespace std::chrono_literals;

class PresenceTest : public testing::Test {
 protected:
  void look(std::chrono::microseconds later, bool is_busy) { presence.look(now += later, is_busy); }

  registry::Clock::time_point now{1h};
  Presence presence{now};
};

TEST_F(PresenceTest, ItStopsAtOnceAndIsGoneMuchLater) {
  look(10ms, true);
  EXPECT_FALSE(presence.has_stopped());
  look(400us, false);
  EXPECT_TRUE(presence.has_stopped() && !presence.is_gone());
  look(4ms, false);
  EXPECT_TRUE(presence.is_gone());
}

TEST_F(PresenceTest, PausesThatWereTakenForStopsAreWaitedOutForASecond) {
  const auto stops_in_pause = [this] {
    look(400us, false);
    look(700us, false);
    const bool has_stopped = presence.has_stopped();
    look(100us, true);
    return has_stopped;
  };
  look(10ms, true);
  EXPECT_TRUE(stops_in_pause());
  look(400us, false);
  EXPECT_EQ(presence.until_stopped(), 100us);
  look(50us, true);
  EXPECT_TRUE(stops_in_pause());
  EXPECT_FALSE(stops_in_pause());
  look(1s, true);
  EXPECT_TRUE(stops_in_pause());
}

}  // namespace
}  // namespace elastic::schedule
