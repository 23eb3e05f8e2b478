#include "report/timeline.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>

namespace elastic::report {
namespace {

TEST(Timeline, SpansGetCoarserAndStillCoverEveryLaunch) {
  constexpr int kLaunches = 200'000;
  const std::array<std::string, 2> names = {"short", "long"};
  Timeline timeline;
  for (int i = 0; i < kLaunches; ++i) {
    const int which = i / 2 % 2;
    const Time duration(1 + 5 * which);
    timeline.add(
        Span{static_cast<std::uint64_t>(i % 2), &names[which], Mode::native, Time(5.0 * i), duration, 1, duration});
    ASSERT_LE(timeline.spans.size(), Timeline::kMostSpans);
  }
  std::uint64_t launches = 0;
  std::array<Time, 2> ends{};
  for (const Span& span : timeline.spans) {
    EXPECT_GE(span.start, std::exchange(ends.at(span.stream), span.start + span.duration));
    EXPECT_TRUE(span.launches == 1 || *span.kernel == "long");
    launches += span.launches;
  }
  EXPECT_EQ(launches, kLaunches);
  EXPECT_GT(timeline.spans.size(), Timeline::kMostSpans / 4);
}

TEST(Timeline, MoreStreamsThanSpansAreBoundedToo) {
  Timeline timeline;
  for (std::uint64_t stream = 0; stream < 3 * Timeline::kMostSpans; ++stream)
    timeline.add(Span{.stream = stream, .start = Time(stream)});
  EXPECT_LE(timeline.spans.size(), Timeline::kMostSpans);
  EXPECT_EQ(timeline.spans.back().stream, 3 * Timeline::kMostSpans - 1);
}

TEST(Timeline, ASharesLongLifeKeepsIt) {
  Timeline timeline;
  timeline.add(Change<Holding>{1, Time(0), {Mode::partition}});
  for (std::size_t i = 0; i < 3 * Timeline::kMostShares; ++i)
    timeline.add(Change<Holding>{1, Time(1e6 + i), {Mode::loop}});
  EXPECT_LE(timeline.shares.size(), Timeline::kMostShares);
  EXPECT_EQ(timeline.shares.front().value.mode, Mode::partition);
  EXPECT_EQ(timeline.shares.back().time, Time(1e6 + 3 * Timeline::kMostShares - 1));
}

TEST(Timeline, TheLongestRangesAndTheFirstAndLastDecisionsStay) {
  constexpr std::size_t kAdded = 3 * Timeline::kMostRanges;
  Timeline timeline;
  for (std::size_t i = 0; i < kAdded; ++i) {
    timeline.add(Range{1, i % 100 == 0 ? "long" : "short", Time(i), Time(i % 100 == 0 ? 50 : 1)});
    timeline.add(Decision{Time(i)});
  }
  EXPECT_EQ(std::ranges::count(timeline.ranges, "long", &Range::name), kAdded / 100);
  EXPECT_EQ(timeline.ranges.size() + timeline.dropped_ranges, kAdded);
  EXPECT_LE(timeline.ranges.size(), Timeline::kMostRanges);
  EXPECT_EQ(timeline.decisions.size() + timeline.dropped_decisions, kAdded);
  EXPECT_EQ(std::pair(timeline.decisions.front().time, timeline.decisions.back().time),
            std::pair(Time(0), Time(kAdded - 1)));
}

}  // namespace
}  // namespace elastic::report
