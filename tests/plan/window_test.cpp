// From steps to progress, and whether that has changed.

#include "plan/window.h"

#include <gmock/gmock.h>

#include "plan/drift_detector.h"

namespace elastic::plan {
namespace {

using testing::ElementsAre;

class WindowTest : public testing::Test {
 protected:
  void add(std::size_t tenant, std::initializer_list<double> ends, double work, bool counts = true) {
    for (const double end : ends) window.add(tenant, Time(end), Duration(work), counts);
  }

  Window window{2};
};

TEST_F(WindowTest, ProgressIsWorkOverTheTimeInCommon) {
  add(0, {0, 100, 200, 300, 400}, 50);
  add(1, {150, 350, 550}, 150);
  const Reading reading = window.read().value();
  EXPECT_THAT(reading.progress, ElementsAre(0.5, 0.75));
  EXPECT_EQ(reading.length.count(), 250);
  EXPECT_EQ(reading.fewest_steps, 1);
}

TEST_F(WindowTest, IsEmptyUntilTheTenantsOverlap) {
  add(0, {0, 100}, 50);
  add(1, {100}, 50);
  EXPECT_FALSE(window.read());
  add(1, {200}, 50);
  EXPECT_FALSE(window.read());
  add(0, {200}, 50);
  EXPECT_TRUE(window.read());
}

TEST_F(WindowTest, StartsAgainAfterAStepThatDoesNotCountOrEndsBeforeTheLast) {
  add(0, {0, 100, 200, 300, 400}, 100);
  add(1, {0, 100}, 99);
  add(1, {200}, 99, false);
  add(1, {300}, 25);
  EXPECT_THAT(window.read().value().progress, ElementsAre(1, 0.25));
  add(1, {290}, 25);
  EXPECT_FALSE(window.read());
}

TEST_F(WindowTest, AStepThatAnotherPlanHeldUpIsLeftOut) {
  add(0, {0, 1100, 1300, 1500}, 100);
  add(1, {1000}, 100, false);
  add(1, {1200, 1400, 1600}, 100);
  EXPECT_THAT(window.read().value().progress, ElementsAre(0.5, 0.5));
}

bool changes_with(const Reading& reading, const Baseline& baseline) {
  DriftDetector drift_detector({0.8, 0.8}, baseline);
  EXPECT_FALSE(drift_detector.has_changed(reading));
  return drift_detector.has_changed(reading);
}

TEST(DriftDetector, APlanThatKeepsNativesThroughputOutlastsAFall) {
  EXPECT_FALSE(changes_with({{0.62, 0.8}}, {1}));
  EXPECT_FALSE(changes_with({{0.62, 0.8}}, {1.4}));
  EXPECT_TRUE(changes_with({{0.62, 0.8}}, {1.5}));
  EXPECT_TRUE(changes_with({{0.62, 0.8}}, {}));
  EXPECT_TRUE(changes_with({{0.5, 0.8}}, {1}));
  EXPECT_FALSE(changes_with({{1.0, 0.8}}, {1})) << "one may run ahead";
  EXPECT_TRUE(changes_with({{1.2, 0.8}}, {1}));
}

TEST(DriftDetector, ALatencyTenantThatComesMoreSeldomThanACheckIsHeard) {
  DriftDetector drift_detector({1}, {1, Duration(900)});
  const Reading late{.progress = {1}, .waits = 1, .wait = Duration(20'000)};
  EXPECT_FALSE(drift_detector.has_changed(late));
  EXPECT_FALSE(drift_detector.has_changed({{1}}));
  EXPECT_TRUE(drift_detector.has_changed(late));
}

TEST(DriftDetector, LatencyTenantsMustNotWaitLongerThanNatively) {
  EXPECT_FALSE(changes_with({.progress = {0.8, 0.8}, .waits = 3, .wait = Duration(800)}, {1, Duration(900)}));
  EXPECT_TRUE(changes_with({.progress = {0.8, 0.8}, .waits = 3, .wait = Duration(1000)}, {1, Duration(900)}));
}

}  // namespace
}  // namespace elastic::plan
