#include <gmock/gmock.h>

#include "tests/predict/subjects.h"

namespace elastic::predict::test {
namespace {

TEST(Mix, CountsEachPipe) {
  const Features features = features_of(R"(
    add.f32 %f1, %f1, %f1; mul.f64 %d1, %d1, %d1; add.f64 %d1, %d1, %d1; sin.approx.f32 %f2, %f1;
    shfl.sync.down.b32 %r1, %t, 1, 31, -1; mov.f32 %f3, %f2;)");
  EXPECT_EQ(features.executed[Pipe::fp32], kThreads);
  EXPECT_EQ(features.executed[Pipe::fp64], 2 * kThreads);
  EXPECT_EQ(features.executed[Pipe::special], kThreads);
  EXPECT_EQ(features.executed[Pipe::warp], kThreads);
  EXPECT_EQ(features.issued[Pipe::fp64], 2 * kThreads / 32);
}

TEST(Mix, AnExactDivisionIsASequence) {
  EXPECT_GT(marks_per_thread(features_of("div.rn.f32 %f1, %f2, %f3;")), 4);
  EXPECT_EQ(marks_per_thread(features_of("div.approx.f32 %f1, %f2, %f3;")), 0);
}

TEST(Parallelism, AShortWarpIssuesAsAWholeOne) {
  const Features features = features_of(kMark, {{5, 2, 1}, {6, 8, 1}});
  EXPECT_EQ(features.threads, 480);
  EXPECT_EQ(features.warps, 20);
  EXPECT_EQ(features.executed[Pipe::fp32], 480);
  EXPECT_EQ(features.issued[Pipe::fp32], 20);
}

TEST(Strides, Contiguous) {
  const Features features = features_of(load_word("%i") + "st.global.u32 [%rd2], %r8;");
  EXPECT_EQ(features.contiguous_accesses, 2 * kThreads);
  EXPECT_EQ(features.loaded_bytes, 4 * kThreads);
  EXPECT_EQ(features.stored_bytes, 4 * kThreads);
  EXPECT_EQ(features.sector_bytes, 8 * kThreads);
  EXPECT_NEAR(features.footprint_bytes, 8 * kThreads, 256);
  EXPECT_NEAR(features.transfer_bytes, 8 * kThreads, 256);
}

TEST(Strides, FollowAnArgument) {
  const std::string code = "mul.lo.s32 %r1, %i, %n;" + load_word("%r1");
  EXPECT_EQ(features_of(code, launch_with(0)).broadcast_accesses, kThreads);
  EXPECT_EQ(features_of(code, launch_with(1)).contiguous_accesses, kThreads);
  EXPECT_EQ(features_of(code, launch_with(2)).sector_bytes, 8 * kThreads);
  EXPECT_EQ(features_of(code, launch_with(100)).strided_accesses, kThreads);
  EXPECT_EQ(features_of(code, launch_with(100)).sector_bytes, 32 * kThreads);
}

TEST(Strides, AGatherIsScatteredButASharedOffsetIsNot) {
  EXPECT_EQ(features_of(load_word("%i") + load_word("%r8")).scattered_accesses, kThreads);
  const Features offset = features_of(load_word("%b") + "add.s32 %r1, %r8, %t;" + load_word("%r1"));
  EXPECT_EQ(offset.scattered_accesses, 0);
  EXPECT_EQ(offset.contiguous_accesses, kThreads);
}

TEST(Strides, AHashOfTheThreadIsScattered) {
  const std::string code = "mul.lo.s32 %r1, %i, %i; mul.lo.s32 %r1, %r1, 40503; and.b32 %r1, %r1, 1048575;";
  EXPECT_EQ(features_of(code + load_word("%r1")).scattered_accesses, kThreads);
}

TEST(Bytes, AVectorCountsWhole) {
  const Features features =
      features_of("mad.wide.u32 %rd1, %i, 16, %ptr; ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [%rd1];");
  EXPECT_EQ(features.loaded_bytes, 16 * kThreads);
  EXPECT_EQ(features.contiguous_accesses, kThreads);
}

TEST(Bytes, ATableThatAllBlocksReadHasASmallFootprint) {
  EXPECT_NEAR(features_of(load_word("%t")).footprint_bytes, 1024, 300);
}

TEST(Bytes, OneWarpOfEachBlockCoversTheWholeArray) {
  const std::string only_first_warp = "setp.ge.u32 %p1, %t, 32; @%p1 bra end;";
  const Features rows = features_of(only_first_warp + "mad.lo.s32 %r1, %b, 32, %t;" + load_word("%r1"));
  EXPECT_EQ(rows.footprint_bytes, 64 * 32 * 4);
  EXPECT_EQ(rows.transfer_bytes, rows.footprint_bytes);
  EXPECT_LT(features_of(only_first_warp + load_word("%t"), {{4096, 1, 1}, {256, 1, 1}}).footprint_bytes, 2048);
}

TEST(Bytes, AGridThatOutrunsItsArrayMovesOnlyTheArray) {
  const Features features = features_of("setp.ge.u32 %p1, %i, %n; @%p1 bra end;" + load_word("%i"), launch_with(2048));
  EXPECT_EQ(features.transfer_bytes, 4 * 2048);
}

TEST(Bytes, AMaskBoundsATable) {
  const Features features =
      features_of(concat(load_word("%i"), "and.b32 %r2, %r8, 255;", load_word("%r2")), {{1024, 1, 1}, {256, 1, 1}});
  EXPECT_EQ(features.gathers, features.threads);
  EXPECT_DOUBLE_EQ(features.span_bits / features.gathers, 10);
}

TEST(Bytes, AWarpMovesNoMoreThanASmallTableHolds) {
  const Features indices = features_of(load_word("%i"));
  const Features features = features_of(concat(load_word("%i"), "and.b32 %r2, %r8, 15;", load_word("%r2")));
  EXPECT_EQ(features.sector_bytes - indices.sector_bytes, 64 * features.warps);
  EXPECT_EQ(features.table_accesses, kThreads);
  EXPECT_EQ(features_of(concat(load_word("%i"), load_word("%r8"))).table_accesses, 0);
}

/// Its number of threads has a square that wraps to 0.
Launch large_launch() { return {{65536, 1, 1}, {256, 1, 1}}; }

TEST(UnknownArguments, TheirProductIsALengthToo) {
  const Features features =
      features_of(concat(load_word("%i"),
                         "mul.lo.s32 %r1, %n, %n; mad.lo.s32 %r1, %r1, %n, 0; setp.lt.s32 %p1, %i, %r1; @%p1 ", kMark),
                  large_launch());
  EXPECT_EQ(marks_per_thread(features), 1);
}

TEST(UnknownArguments, DoNotEndEveryThreadBeforeItsWork) {
  for (const char* guard : {"add.s32 %r1, %i, %n; setp.ge.s32 %p1, %r1, %n; @%p1 bra end;",
                            "and.b32 %r1, %n, 65535; setp.lt.u32 %p1, %i, %r1; @!%p1 bra end;",
                            "div.u32 %r1, %i, %n; setp.ne.u32 %p1, %r1, 0; @%p1 bra work; ret; work:"}) {
    const Features features = features_of(guard + load_word("%i"), large_launch());
    EXPECT_EQ(features.loaded_bytes, 4 * features.threads) << guard;
  }
}

TEST(UnknownArguments, MayStillSkipLaterWork) {
  const std::string remainder = "and.b32 %r1, %n, 3; setp.eq.u32 %p1, %r1, 0; @%p1 bra end;" + load_word("%i");
  const Features features = features_of(load_word("%i") + remainder, large_launch());
  EXPECT_EQ(features.loaded_bytes, 4 * features.threads);
}

TEST(Intensity, IsUnknownIfNoSampledThreadWorks) {
  const ptx::Module module =
      ptx::test::module_of(ptx::test::kernel_around("setp.ge.u32 %p1, %t, %n; @%p1 bra end;" + load_word("%t")));
  EXPECT_EQ(FeatureFinder(module).intensity_of("k", launch_with(0)), 0);
  EXPECT_GT(FeatureFinder(module).intensity_of("k", launch_with(256)), 0);
}

TEST(Atomics, CollideOnOneAddress) {
  const Features same = features_of("red.global.add.u32 [%ptr], 1;");
  EXPECT_EQ(same.atomics, kThreads);
  EXPECT_EQ(same.atomic_collisions, kThreads * 31 / 32);
  EXPECT_EQ(features_of("mad.wide.u32 %rd1, %i, 4, %ptr; atom.global.add.u32 %r1, [%rd1], 1;").atomic_collisions, 0);
}

TEST(SharedMemory, BankConflictsAddPasses) {
  const std::string code = R"(.shared .b32 tile[8192];
    mov.u32 %r1, tile; mul.lo.s32 %r2, %t, %n; mad.lo.s32 %r3, %r2, 4, %r1; ld.shared.u32 %r4, [%r3]; bar.sync 0;)";
  for (const auto& [stride, passes] : {std::pair{0, 1}, {1, 1}, {2, 2}, {32, 32}, {33, 1}}) {
    const Features features = features_of(code, launch_with(stride));
    EXPECT_EQ(features.shared_passes, passes * features.warps) << stride;
    EXPECT_EQ(features.barriers, features.warps);
    EXPECT_EQ(features.loaded_bytes, 0);
  }
}

std::string marked_if(std::string_view condition) {
  return concat(condition, "@!%p1 bra skip;", kMark, "skip: add.f64 %d1, %d1, %d1;");
}

TEST(Divergence, OddThreadsSplitEveryWarp) {
  const Features features = features_of(marked_if("and.b32 %r1, %t, 1; setp.eq.s32 %p1, %r1, 1;"));
  EXPECT_EQ(marks_per_thread(features), 0.5);
  EXPECT_EQ(marks_per_warp(features), 1);
  EXPECT_EQ(features.divergent_branches, features.warps);
  EXPECT_EQ(features.issued[Pipe::fp64], features.warps);
}

TEST(Divergence, WholeWarpsDoNotSplit) {
  const Features features = features_of(marked_if("setp.lt.u32 %p1, %t, 64;"));
  EXPECT_EQ(marks_per_warp(features), 0.25);
  EXPECT_EQ(features.divergent_branches, 0);
}

TEST(Divergence, DataSplitsAWarpOnlyIfItsThreadsHaveTheirOwn) {
  const Features own = features_of(marked_if(load_word("%i") + "setp.eq.s32 %p1, %r8, 1;"));
  EXPECT_EQ(marks_per_thread(own), 0.5);
  EXPECT_EQ(marks_per_warp(own), 1);
  const Features shared = features_of(marked_if(load_word("%b") + "setp.eq.s32 %p1, %r8, 1;"));
  EXPECT_EQ(marks_per_warp(shared), 0.5);
  EXPECT_EQ(shared.divergent_branches, 0);
}

TEST(Branches, DataIsTakenToBeBelowHugeConstants) {
  EXPECT_EQ(marks_per_warp(features_of(marked_if("setp.ge.f32 %p1, %f1, 0f47CE4780;"))), 1) << "the comparison itself";
  EXPECT_EQ(marks_per_warp(features_of(marked_if("setp.neu.f64 %p1, %d1, 0d7FF0000000000000;"))), 1);
  EXPECT_EQ(marks_per_thread(features_of(marked_if("setp.ge.f64 %p1, %d1, 0d3FF0000000000000;"))), 0.5);
}

TEST(Branches, ABoundsCheckFollowsTheLength) {
  const std::string code = marked_if("setp.lt.u32 %p1, %i, %n;");
  EXPECT_EQ(marks_per_thread(features_of(code, launch_with(kThreads / 2))), 0.5);
  EXPECT_EQ(marks_per_thread(features_of(code, {{64, 1, 1}, {256, 1, 1}})), 1);
}

TEST(Depth, OnlyDependentInstructionsAdd) {
  const double chained = features_of(concat(kMark, kMark, kMark, kMark, kMark)).operation_depth;
  EXPECT_EQ(chained, 5);
  EXPECT_EQ(features_of("add.f32 %f1, %f0, %f0; add.f32 %f2, %f0, %f0; add.f32 %f3, %f0, %f0;").operation_depth, 1);
  EXPECT_EQ(features_of(load_word("%i") + load_word("%t")).load_depth, 1);
  EXPECT_EQ(features_of(load_word("%i") + load_word("%r8")).load_depth, 2);
}

TEST(Arguments, AreFoundInsideAStructure) {
  const ptx::Module module = ptx::test::module_of(R"(.entry k(.param .align 4 .b8 both[8]) {
    .reg .b32 %r<3>; .reg .pred %p; .reg .f32 %f1;
    ld.param.v2.u32 {%r1, %r2}, [both];
    again: add.f32 %f1, %f1, %f1; add.s32 %r1, %r1, 1; setp.lt.s32 %p, %r1, %r2; @%p bra again; ret; })");
  const Launch launch{.arguments = {argument_of(std::array<std::int32_t, 2>{-20, 80})}};
  EXPECT_EQ(marks_per_thread(*FeatureFinder(module).features_of("k", launch)), 100);
}

TEST(Refusals, NameTheirCause) {
  const ptx::Module module = ptx::test::module_of(".func f() { ret; } .entry k() { ret; }");
  FeatureFinder finder(module);
  EXPECT_THAT(finder.features_of("f", {}).error().message, testing::HasSubstr("no PTX"));
  EXPECT_THAT(finder.features_of("k", {.grid = {0, 1, 1}}).error().message, testing::HasSubstr("a block or more"));
  EXPECT_THAT(finder.features_of("k", {.block = {64, 64, 1}}).error().message, testing::HasSubstr("1024"));
}

}  // namespace
}  // namespace elastic::predict::test
