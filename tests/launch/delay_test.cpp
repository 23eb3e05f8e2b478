#include "launch/gate/delay.h"

#include <gtest/gtest.h>

namespace elastic::launch {
namespace {

using namespace std::chrono_literals;

class SpentDelay : public ::testing::Test {
 protected:
  SpentDelay() { hold_for(201ms); }

  void hold_for(Delay::Clock::duration length) {
    for (const auto end = now + length; now < end; now += 1ms) delay.add(now, now + 1ms);
  }

  Delay::Clock::time_point now{1h};
  Delay delay{190ms};
};

TEST_F(SpentDelay, StaysSpentWhileItsThreadRunsFurtherAhead) {
  for (std::uint32_t launches = 1; launches < 1000; ++launches) delay.see_queue(launches, now += 1ms, 3ms);
  EXPECT_FALSE(delay.may_grow(now));
  EXPECT_TRUE(delay.may_grow(now + 1min));
}

TEST_F(SpentDelay, StaysSpentWhileItsThreadHasOtherWork) {
  delay.see_queue(100, now, 3ms);
  delay.see_queue(60, now += 40ms, 3ms);
  EXPECT_FALSE(delay.may_grow(now));
}

TEST_F(SpentDelay, IsForgivenEachTimeThatTheGpuTurnsOutToPaceItsThread) {
  for (const std::uint32_t own_limit : {8, 4}) {
    delay.see_queue(own_limit, now, 3ms);
    delay.see_queue(own_limit, now += 2ms, 3ms);
    EXPECT_FALSE(delay.may_grow(now));
    delay.see_queue(own_limit, now += 2ms, 3ms);
    hold_for(180ms);
    EXPECT_TRUE(delay.may_grow(now));
    hold_for(20ms);
  }
}

}  // namespace
}  // namespace elastic::launch
