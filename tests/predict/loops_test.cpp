#include "predict/trips.h"
#include "tests/predict/subjects.h"

namespace elastic::predict::test {
namespace {

/// `%r1 = first; do { mark; step } while (condition)`, and then one fp64 instruction.
std::string loop(std::string_view first, std::string_view step, std::string_view condition) {
  return concat("mov.u32 %r1, ", first, "; again:", kMark, step, condition, "@%p1 bra again; add.f64 %d1, %d1, %d1;");
}

constexpr std::string_view kCountUp = "add.s32 %r1, %r1, 1;";
constexpr std::string_view kBelowCount = "setp.lt.s32 %p1, %r1, %n;";

TEST(Trips, FollowAnArgumentExactly) {
  for (const std::uint32_t trips : {1, 2, 3, 4, 5, 6, 7, 1000, 2'000'000'000}) {
    const Features features = features_of(loop("0", kCountUp, kBelowCount), launch_with(trips));
    EXPECT_EQ(marks_per_thread(features), trips);
    EXPECT_EQ(marks_per_warp(features), trips);
    EXPECT_EQ(features.executed[Pipe::fp64], kThreads);
    EXPECT_EQ(features.assumed_loops, 0);
  }
}

TEST(Trips, FollowEveryRelation) {
  EXPECT_EQ(marks_per_thread(features_of(loop("0", kCountUp, "setp.le.u32 %p1, %r1, 50;"))), 51);
  EXPECT_EQ(marks_per_thread(features_of(loop("40", "add.s32 %r1, %r1, -4;", "setp.ne.s32 %p1, %r1, 0;"))), 10);
  EXPECT_EQ(marks_per_thread(features_of(loop("1", "sub.s32 %r1, %r1, 1;", "setp.gt.s32 %p1, %r1, -9;"))), 10);
  EXPECT_EQ(marks_per_thread(features_of(loop("0", "add.s32 %r1, %r1, 3;", "setp.ge.s32 %p1, 30, %r1;"))), 11);
}

TEST(Trips, OfACounterThatDoublesOrHalves) {
  EXPECT_EQ(marks_per_thread(features_of(loop("1", "shl.b32 %r1, %r1, 1;", kBelowCount), launch_with(1 << 20))), 20);
  EXPECT_EQ(marks_per_thread(features_of(loop("128", "shr.u32 %r1, %r1, 1;", "setp.ne.s32 %p1, %r1, 0;"))), 8);
}

TEST(Trips, OfAGridStrideLoopCoverTheArrayOnce) {
  const std::string code = loop("%i", load_word("%r1") + "add.s32 %r1, %r1, %all;", kBelowCount);
  const Features features = features_of(code, launch_with(100 * kThreads));
  EXPECT_EQ(marks_per_thread(features), 100);
  EXPECT_EQ(features.contiguous_accesses, 100 * kThreads);
  EXPECT_EQ(features.footprint_bytes, 400 * kThreads);
  EXPECT_EQ(marks_per_thread(features_of(code, {{64, 1, 1}, {256, 1, 1}})), 1);
}

TEST(Trips, ThatDifferByLaneHoldTheWarp) {
  const Features features = features_of("mov.u32 %r2, %laneid;" + loop("0", kCountUp, "setp.le.s32 %p1, %r1, %r2;"));
  EXPECT_EQ(marks_per_thread(features), 16.5);
  EXPECT_EQ(marks_per_warp(features), 32);
  EXPECT_EQ(features.issued[Pipe::fp64], features.warps);
}

TEST(Trips, OfATriangularNest) {
  const std::string code =
      concat("mov.u32 %r2, 0; outer: add.s32 %r2, %r2, 1;", loop("0", kCountUp, "setp.lt.s32 %p1, %r1, %r2;"),
             "setp.lt.s32 %p2, %r2, %n; @%p2 bra outer;");
  EXPECT_NEAR(marks_per_thread(features_of(code, launch_with(1000))), 500'500, 1000);
}

TEST(Trips, OfARemainderLoopStartWhereTheLastLoopEnded) {
  const std::string code = "mov.u32 %r2, 0; first: add.s32 %r2, %r2, 4; setp.lt.s32 %p2, %r2, 1000; @%p2 bra first;" +
                           loop("%r2", kCountUp, kBelowCount);
  EXPECT_EQ(marks_per_thread(features_of(code, launch_with(1003))), 3);
}

TEST(Trips, AreAssumedWithoutTheArgumentOrTheData) {
  for (const Features& features : {features_of(loop("0", kCountUp, kBelowCount), {{64, 1, 1}, {256, 1, 1}}),
                                   features_of(loop("0", load_word("%r1"), "setp.ne.s32 %p1, %r8, 0;"))}) {
    EXPECT_EQ(marks_per_thread(features), kAssumedTrips);
    EXPECT_EQ(features.assumed_loops, 1);
    EXPECT_EQ(features.executed[Pipe::fp64], kThreads);
  }
}

TEST(Trips, ThatDataMayCutShortAreHalfTheirBoundButHoldTheWarp) {
  const std::string condition =
      concat(load_word("%i"), kBelowCount, "setp.ne.s32 %p2, %r8, 0; and.pred %p1, %p2, %p1;");
  const Features features = features_of(loop("0", kCountUp, condition), launch_with(1000));
  EXPECT_NEAR(marks_per_thread(features), 500, 3);
  EXPECT_EQ(marks_per_warp(features), 1000);
  EXPECT_EQ(features.assumed_loops, 1);
}

TEST(Depth, GrowsWithTheTrips) {
  const std::string code = "mov.u32 %r8, %i;" + loop("0", concat(load_word("%r8"), kCountUp), kBelowCount);
  EXPECT_NEAR(features_of(code, launch_with(1000)).load_depth, 1000, 3);
}

TEST(Callees, CountWithTheirArguments) {
  constexpr std::string_view kCallee = R"(.func (.param .b32 twice) f(.param .b32 rounds) {
    .reg .b32 %r<3>; .reg .pred %p; .reg .f32 %f1;
    ld.param.u32 %r1, [rounds]; shl.b32 %r2, %r1, 1;
    again: add.f32 %f1, %f1, %f1; add.s32 %r1, %r1, -1; setp.gt.s32 %p, %r1, 0; @%p bra again;
    st.param.b32 [twice], %r2; ret; })";
  constexpr std::string_view kCall =
      "{ .param .b32 in; .param .b32 out; st.param.b32 [in], %n; call.uni (out), f, (in); ld.param.b32 %n, [out]; }";
  EXPECT_EQ(marks_per_thread(features_of(concat(kCall, kCall), launch_with(100), kCallee)), 300);
}

}  // namespace
}  // namespace elastic::predict::test
