#include "measure/sample.h"

#include <gtest/gtest.h>

namespace elastic::measure {
namespace {

KernelRecord running(const char* name, double start, double end) {
  return {.name = name, .start = GpuTime(start), .end = GpuTime(end)};
}

TEST(Samples, OnlyThoseWithinOneLaunchCountForIt) {
  const std::vector records = {running("long", 50, 450), running("short", 380, 480)};
  std::vector<Sample> samples;
  for (const double issue : {0.1, 0.8, 1.0, 0.3, 0.2}) {
    const GpuTime start(100 * samples.size());
    samples.push_back({start, start + GpuTime(100), {.warps = 0.5, .issue = issue}});
  }
  const report::Load load = load_of("long", records, samples).value_or(report::Load{});
  EXPECT_DOUBLE_EQ(load.issue, 0.9);
  EXPECT_DOUBLE_EQ(load.warps, 0.5);
  EXPECT_FALSE(load_of("short", records, samples));
}

TEST(Samples, OnlyASaturatedUnitIsABottleneck) {
  EXPECT_EQ(bottleneck_of({.issue = 0.99}), plan::Bottleneck::issue);
  EXPECT_EQ(bottleneck_of({.issue = 0.05, .memory = 0.91}), plan::Bottleneck::memory);
  EXPECT_EQ(bottleneck_of({.warps = 1, .issue = 0.5, .memory = 0.5}), plan::Bottleneck::unknown);
}

}  // namespace
}  // namespace elastic::measure
