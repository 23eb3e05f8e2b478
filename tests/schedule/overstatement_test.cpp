#include "schedule/overstatement.h"

#include <gtest/gtest.h>

namespace elastic::schedule {
namespace {

using measure::GpuTime;

class OverstatementTest : public testing::Test {
 protected:
  /// Launches that are thought to take 100 us, and end so far apart.
  void run(int launches, double microseconds, bool is_known = true) {
    for (; launches > 0; --launches) {
      overstatement.add({.marked = launches % 4 == 1, .end = now += GpuTime(microseconds)},
                        is_known ? std::optional(GpuTime(100)) : std::nullopt);
    }
  }

  GpuTime now{};
  Overstatement overstatement;
};

TEST_F(OverstatementTest, TheFastestStretchCounts) {
  run(2000, 300);
  run(2000, 25);
  run(2000, 50);
  EXPECT_NEAR(overstatement.factor().value_or(0), 4, 1e-6);
}

TEST_F(OverstatementTest, NoiseShortBurstsAndUnknownKernelsProveNothing) {
  run(2000, 92);
  run(2000, 300);
  run(40, 25);
  run(2000, 300);
  run(2000, 25, false);
  EXPECT_FALSE(overstatement.factor());
}

}  // namespace
}  // namespace elastic::schedule
