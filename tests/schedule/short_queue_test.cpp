#include "schedule/short_queue.h"

#include <gtest/gtest.h>

namespace elastic::schedule {
namespace {

using namespace std::chrono_literals;

class ShortQueueTest : public testing::Test {
 protected:
  /// The GPU can finish so many launches between two looks. One more than the limit is queued.
  void run_for(int looks, std::uint32_t launches) {
    for (; looks > 0; --looks) queue.look(now += 400us, std::min(launches, queue.launches() + 1));
  }

  registry::Clock::time_point now{1h};
  ShortQueue queue;
};

TEST_F(ShortQueueTest, SoonHoldsTheLaunchesOfAFewLooks) {
  run_for(10, 100);
  EXPECT_GT(queue.launches(), 100U);
  run_for(100, 100);
  EXPECT_NEAR(queue.launches(), 427, 5);
  EXPECT_LE(4 * queue.launches_per_mark(), queue.launches());
}

TEST_F(ShortQueueTest, ShrinksWhenTheStreamIsStarvedButKeepsALaunchBehindTheRunningOne) {
  run_for(100, 100);
  run_for(30, 0);
  EXPECT_EQ(queue.launches(), 1U);
  EXPECT_EQ(queue.launches_per_mark(), 1U);
}

}  // namespace
}  // namespace elastic::schedule
