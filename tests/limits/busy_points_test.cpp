#include "limits/busy_points.h"

#include <gtest/gtest.h>

#include <vector>

namespace elastic::limits {
namespace {

using namespace std::chrono_literals;

constexpr Clock::time_point kStart{9000h};

TEST(BusyPoints, OnlyWhatOverlapsIsSharedInWhateverOrderItIsTold) {
  std::vector<peers::Word> words(100);
  BusyPoints points(words);
  EXPECT_EQ(points.mark(kStart + 20ms, kStart + 30ms), 0s);
  EXPECT_EQ(points.mark(kStart, kStart + 20ms), 0s);
  EXPECT_NEAR(points.mark(kStart + 25ms, kStart + 50ms).count(), 5e-3, 4e-5);
  EXPECT_EQ(points.mark(kStart + 1h, kStart + 2h), 0s);
}

TEST(BusyPoints, ShortLaunchesAreRightInTheMean) {
  std::vector<peers::Word> words(100);
  BusyPoints points(words);
  Seconds apart{};
  Seconds together{};
  for (auto at = kStart; at < kStart + 70ms; at += 7us) {
    apart += points.mark(at, at + 3us) + points.mark(at + 3us, at + 6us);
    together += points.mark(at, at + 3us);
  }
  EXPECT_EQ(apart, 0s);
  EXPECT_NEAR(together.count(), 0.03, 1e-3);
}

}  // namespace
}  // namespace elastic::limits
