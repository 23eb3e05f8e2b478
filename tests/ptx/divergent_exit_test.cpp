#include "tests/ptx/kernel_text.h"

namespace elastic::ptx::test {
namespace {

constexpr std::string_view kShuffle = "shfl.sync.down.b32 %r8, %t, 1, 31, -1;";

bool diverges(std::string_view code, std::string_view items = "") { return understood(code, items).divergent_exit; }

/// `code` sets %r1, on which threads return before a barrier.
bool differs_in_block(std::string_view code, std::string_view items = "") {
  return diverges(concat(code, "setp.eq.u32 %p8, %r1, 0; @%p8 ret; bar.sync 0;"), items);
}

/// `code` sets %p1, on which threads return before a shuffle. Gives the blocks for which that is safe.
std::string safe_blocks(std::string_view code) {
  const KernelFacts facts = understood(concat(code, "@%p1 ret;", kShuffle));
  if (facts.divergent_exit) return "none";
  if (!facts.assumes_warps_in_rows) return "all";
  return facts.assumes_whole_warps ? "whole warps" : "rows";
}

TEST(DivergentExit, NeedsABarrierThatSomeThreadsSkip) {
  EXPECT_TRUE(diverges("setp.ge.u32 %p1, %t, %n; @%p1 bra end; bar.sync 0;"));
  EXPECT_TRUE(diverges("setp.ge.u32 %p1, %t, %n; @%p1 exit; bar.sync 0;"));
  EXPECT_TRUE(diverges("setp.ge.u32 %p1, %t, 32; @%p1 bar.sync 0;"));
  EXPECT_FALSE(diverges("setp.ge.u32 %p1, %t, %n; bar.sync 0; @%p1 bra end; st.u32 [%ptr], 1;"));
  EXPECT_FALSE(diverges("setp.ge.u32 %p1, %t, %n; @%p1 bra join; st.u32 [%ptr], 1; join: bar.sync 0;"));
  EXPECT_FALSE(diverges("setp.ge.u32 %p1, %t, %n; @%p1 trap; bar.sync 0;"));
}

TEST(DivergentExit, FollowsControlThroughUniformBranchesAndLoops) {
  constexpr std::string_view kTests = "setp.ge.u32 %p1, %t, %n; setp.eq.u32 %p2, %n, 0;";
  EXPECT_TRUE(diverges(concat(kTests, "@%p1 ret; @%p2 ret; bar.sync 0;")));
  EXPECT_TRUE(diverges(concat(kTests, "top: bar.sync 0; @%p1 ret; @%p2 bra top;")));
  EXPECT_FALSE(diverges(concat(kTests, "top: bar.sync 0; @%p2 bra top; @%p1 ret;")));
  constexpr std::string_view kTable = "ways: .branchtargets a, end; brx.idx ";
  EXPECT_TRUE(diverges(concat(kTable, "%t, ways; a: bar.sync 0;")));
  EXPECT_TRUE(diverges(concat(kTable, "%t, ways; a: ", kShuffle)));
  EXPECT_FALSE(diverges(concat(kTable, "%n, ways; a: bar.sync 0;")));
}

TEST(DivergentExit, FindsABarrierAnywhereInALongRegion) {
  constexpr int kBlocks = 40;
  for (int barrier = 0; barrier < kBlocks; ++barrier) {
    for (const int join : {barrier, barrier + 1, kBlocks}) {
      std::string code = concat("setp.ge.u32 %p1, %t, %n; setp.eq.u32 %p2, %n, 0; @%p1 bra b", join, ";");
      for (int block = 0; block <= kBlocks; ++block) {
        code += concat("b", block, block == barrier ? ": bar.sync 0;" : ":", "@%p2 bra b", block + 1, ";");
      }
      EXPECT_EQ(diverges(concat(code, "b", kBlocks + 1, ":")), join > barrier) << barrier << ' ' << join;
    }
  }
}

TEST(Uniformity, KnowsSources) {
  for (const std::string_view code :
       {"mov.u32 %r1, %ctaid.y;", "ld.global.nc.u32 %r1, [%ptr];", "ld.shared.u32 %r1, [%n];",
        "ld.volatile.shared.u32 %r1, [%n];", "ld.const.u32 %r1, [%ptr];",
        "setp.eq.u32 %p1, %t, 0; bar.red.popc.u32 %r1, 0, %p1;"}) {
    EXPECT_FALSE(differs_in_block(code)) << code;
  }
  for (const std::string_view code :
       {"mov.u32 %r1, %tid.z;", "mov.u32 %r1, %clock;", "shr.u32 %r1, %t, 5;", "ld.shared.u32 %r1, [%t];",
        "st.shared.u32 [%n], 1; ld.volatile.shared.u32 %r1, [%n];", "atom.global.add.u32 %r1, [%ptr], 1;",
        "ld.local.u32 %r1, [%n];", ".local .u32 own; ld.u32 %r1, [own];",
        "cvta.local.u64 %rd1, %ptr; ld.u32 %r1, [%rd1];", "redux.sync.add.u32 %r1, %t, -1;",
        "add.cc.u32 %r2, %t, %n; addc.u32 %r1, 0, 0;"}) {
    EXPECT_TRUE(differs_in_block(code)) << code;
  }
}

TEST(Uniformity, TaintsWhatOnlySomeThreadsWrite) {
  for (const std::string_view code : {"@%p1 mov.u32 %r1, 1;", "@%p1 bra join; mov.u32 %r1, 1; join:",
                                      "top: add.u32 %r1, %r1, 1; setp.lt.u32 %p2, %r1, %r2; @%p2 bra top;"}) {
    constexpr std::string_view kStart = "mov.u32 %r1, 0; setp.eq.u32 %p1, %r2, 0;";
    EXPECT_TRUE(differs_in_block(concat("mov.u32 %r2, %t;", kStart, code))) << code;
    EXPECT_FALSE(differs_in_block(concat("mov.u32 %r2, %n;", kStart, code))) << code;
  }
}

TEST(Uniformity, TellsARegistersWritesApart) {
  EXPECT_FALSE(differs_in_block("mov.u32 %r1, %t; mov.u32 %r1, %n;"));
  EXPECT_TRUE(differs_in_block("mov.u32 %r1, %t; setp.eq.u32 %p1, %n, 0; @%p1 mov.u32 %r1, %n;"));
  EXPECT_TRUE(differs_in_block("mov.u32 %r1, %t; setp.eq.u32 %p1, %n, 0; @%p1 bra join; mov.u32 %r1, %n; join:"));
  EXPECT_TRUE(differs_in_block(".reg .v2 .u32 v; mov.u32 v.x, %t; mov.u32 v.y, 0; mov.u32 %r1, v.x;"));
  EXPECT_TRUE(differs_in_block(
      "mov.u32 %r2, 0; top: mov.u32 %r1, %r2; mov.u32 %r2, %t; setp.eq.u32 %p1, %n, 0; @%p1 bra top;"));
}

TEST(Uniformity, RespectsScopes) {
  EXPECT_TRUE(differs_in_block("mov.u32 %r1, %t; { .reg .b32 %r1; mov.u32 %r1, 0; }"));
  EXPECT_FALSE(differs_in_block("mov.u32 %r1, 0; { .reg .b32 %r<2>; mov.u32 %r1, %t; }"));
  EXPECT_TRUE(differs_in_block("mov.u32 %r1, 0; { .reg .b32 %r<1>; mov.u32 %r1, %t; }"));
  EXPECT_FALSE(diverges("setp.eq.u32 %p1, %t, 0; { @%p1 bra end; end: } bar.sync 0;"));
}

TEST(Uniformity, FollowsEachArgumentIntoACallee) {
  constexpr std::string_view kCallees = R"(
    .func (.param .b32 out) first(.param .b32 a, .param .b32 b) {
      .reg .b32 v; ld.param.b32 v, [a]; st.param.b32 [out], v; ret; }
    .func meet_if(.reg .b32 a, .reg .b32 b) { .reg .pred p; setp.eq.u32 p, a, 0; @p bar.sync 0; ret; }
    .func leave_early() { .reg .pred p; .reg .b32 t; mov.u32 t, %tid.x; setp.eq.u32 p, t, 0; @p ret; ret; })";
  const auto first_of = [](std::string_view a, std::string_view b) {
    return concat("{ .param .b32 a, b, out; st.param.b32 [a], ", a, "; st.param.b32 [b], ", b,
                  "; call (out), first, (a, b); ld.param.b32 %r1, [out]; }");
  };
  EXPECT_TRUE(differs_in_block(first_of("%t", "%n"), kCallees));
  EXPECT_FALSE(differs_in_block(first_of("%n", "%t"), kCallees));
  EXPECT_TRUE(diverges("call meet_if, (%t, %n);", kCallees));
  EXPECT_FALSE(diverges("call meet_if, (%n, %t);", kCallees));
  EXPECT_TRUE(diverges("setp.eq.u32 %p1, %t, 0; @%p1 ret; call meet_if, (%n, %n);", kCallees));
  EXPECT_FALSE(diverges("call leave_early; bar.sync 0;", kCallees));
}

TEST(DivergentExit, CoversEveryOperationThatWaitsForLanes) {
  for (const std::string_view operation :
       {"bar.warp.sync -1;", "vote.sync.any.pred %p2, %p1, -1;", "match.any.sync.b32 %r1, %t, -1;",
        "redux.sync.add.u32 %r1, %t, -1;", "elect.sync _|%p2, -1;",
        "ldmatrix.sync.aligned.m8n8.x1.b16 {%r1}, [%ptr];"}) {
    EXPECT_TRUE(diverges(concat("setp.ge.u32 %p1, %t, %n; @%p1 ret;", operation))) << operation;
    EXPECT_FALSE(diverges(concat("setp.ge.u32 %p1, 1, %n; @%p1 ret;", operation))) << operation;
  }
}

TEST(DivergentExit, ABarrierAheadKeepsLanesFromReturning) {
  const std::string skip = concat("setp.ge.u32 %p1, %t, 16; @%p1 bra join;", kShuffle, "join:");
  EXPECT_FALSE(diverges(concat(skip, "bar.sync 0;")));
  EXPECT_TRUE(diverges(concat(skip, "setp.eq.u32 %p2, %n, 0; @%p2 ret; bar.sync 0;")));
  EXPECT_TRUE(diverges(concat("bar.sync 0;", skip)));
}

TEST(WarpUniformity, SeesWhereTheLaneDropsOut) {
  EXPECT_EQ(safe_blocks("setp.lt.u32 %p1, %t, 64;"), "rows");
  EXPECT_EQ(safe_blocks("setp.gt.s32 %p1, %t, 31;"), "rows");
  EXPECT_EQ(safe_blocks("setp.gt.u32 %p1, 32, %t;"), "rows");
  EXPECT_EQ(safe_blocks("mov.u32 %r1, %tid.y; setp.lt.u32 %p1, %r1, %n;"), "rows");
  for (const std::string_view warp :
       {"shr.u32 %r1, %t, 5;", "div.s32 %r1, %t, WARP_SZ;", "and.b32 %r1, %t, -32;",
        "shr.s32 %r2, %t, 31; shr.u32 %r3, %r2, 27; add.s32 %r4, %t, %r3; shr.s32 %r1, %r4, 5;"}) {
    EXPECT_EQ(safe_blocks(concat(warp, "setp.lt.u32 %p1, %r1, %n;")), "rows") << warp;
  }
}

TEST(WarpUniformity, SeesWhereTheLaneStays) {
  for (const std::string_view test : {"lt.u32 %p1, %t, 48;", "gt.u32 %p1, %t, 32;", "lt.u32 %p1, 32, %t;",
                                      "eq.u32 %p1, %t, 32;", "lt.u32 %p1, %t, %n;"}) {
    EXPECT_EQ(safe_blocks(concat("setp.", test)), "none") << test;
  }
  for (const std::string_view value :
       {"shr.u32 %r1, %t, 4;", "div.u32 %r1, %t, 48;", "and.b32 %r1, %t, -16;",
        "add.u32 %r2, %t, 1; shr.u32 %r1, %r2, 5;", "shl.b32 %r2, %t, 1; shr.u32 %r1, %r2, 5;",
        "sub.s32 %r2, %t, 64; div.s32 %r1, %r2, 32;", "mul.hi.u32 %r1, %t, %n;"}) {
    EXPECT_EQ(safe_blocks(concat(value, "setp.lt.u32 %p1, %r1, %n;")), "none") << value;
  }
}

// In a block of 48 threads, the second block's first warp holds the grid's threads 48 to 79.
TEST(WarpUniformity, TheGridWideWarpNumberNeedsWholeWarps) {
  constexpr std::string_view kRest =
      "mov.u32 %r3, %ntid.x; mad.lo.s32 %r4, %r2, %r3, %t; shr.u32 %r1, %r4, 5; setp.lt.u32 %p1, %r1, %n;";
  EXPECT_EQ(safe_blocks(concat("mov.u32 %r2, %ctaid.x;", kRest)), "whole warps");
  EXPECT_EQ(safe_blocks(concat("mov.u32 %r2, %tid.y;", kRest)), "rows");
}

TEST(WarpUniformity, VotesAndBroadcastsAgree) {
  constexpr std::string_view kTest = "setp.eq.u32 %p1, %r1, 0;";
  EXPECT_EQ(safe_blocks("setp.eq.u32 %p2, %t, 0; vote.sync.any.pred %p1, %p2, -1;"), "all");
  EXPECT_EQ(safe_blocks(concat("shfl.sync.idx.b32 %r1, %t, 0, 31, -1;", kTest)), "all");
  EXPECT_EQ(safe_blocks(concat("shfl.sync.idx.b32 %r1, %t, 0, 0x101f, -1;", kTest)), "none");
  EXPECT_EQ(safe_blocks(concat("shfl.sync.idx.b32 %r1, %t, %t, 31, -1;", kTest)), "none");
  EXPECT_EQ(safe_blocks(concat("shfl.sync.down.b32 %r1, %t, 1, 31, -1;", kTest)), "none");
  EXPECT_EQ(safe_blocks(concat("redux.sync.add.u32 %r1, %t, %t;", kTest)), "none");
}

TEST(ChangingLoads, AnyoneMayWriteGlobalMemory) {
  for (const std::string_view load :
       {"ld.global.u32 %r1, [%ptr];", "ld.u32 %r1, [%ptr];", "ld.global.u32 %r1, [found];", "call (%r1), peek, (%ptr);",
        "ld.global.nc.u64 %rd1, [%ptr]; ld.global.u32 %r1, [%rd1];", "bar.sync 0; ld.global.u32 %r1, [%ptr];"}) {
    EXPECT_TRUE(differs_in_block(load, R"(.global .u32 found;
      .func (.reg .b32 v) peek(.reg .b64 a) { ld.global.u32 v, [a]; ret; })"))
        << load;
  }
  EXPECT_FALSE(differs_in_block("cvta.const.u64 %rd1, limit; ld.u32 %r1, [%rd1+4];", ".const .u32 limit[2];"));
}

constexpr std::string_view kSharedState = R"(
  .shared .u32 flag; .shared .u32 tile[64]; .extern .shared .u32 rest[]; .extern .shared .u32 same[];
  .func set(.reg .b64 a) { st.u32 [a], 1; ret; }
  .func (.reg .b32 v) get() { ld.shared.u32 v, [flag]; ret; }
  .func (.reg .b32 v) get_between_barriers() { bar.sync 0; ld.shared.u32 v, [flag]; bar.sync 0; ret; })";
constexpr std::string_view kLoadFlag = "ld.shared.u32 %r1, [flag];";

TEST(ChangingLoads, OnlyABarrierOfTheBlockKeepsASharedWriteAway) {
  for (const std::string_view write :
       {"st.shared.u32 [flag], 1;", "atom.shared.add.u32 %r2, [flag], 1;", "st.shared.u32 [%n], 1;",
        "st.u32 [%ptr], 1;", "cvta.shared.u64 %rd1, flag; st.u32 [%rd1], 1;", "call set, (%ptr);",
        "mov.u32 %r2, tile; mov.u32 %r3, flag; selp.u32 %r4, %r2, %r3, %p1; st.shared.u32 [%r4], 1;"}) {
    EXPECT_TRUE(differs_in_block(concat(write, kLoadFlag), kSharedState)) << write;
    EXPECT_TRUE(differs_in_block(concat(kLoadFlag, write), kSharedState)) << write;
    EXPECT_FALSE(differs_in_block(concat(write, "bar.sync 0;", kLoadFlag, "bar.sync 0;", write), kSharedState))
        << write;
  }
  for (const std::string_view weaker : {"bar.warp.sync -1;", "bar.sync 1, 64;", "membar.cta;", "@%p1 bar.sync 0;"})
    EXPECT_TRUE(differs_in_block(concat("st.shared.u32 [flag], 1;", weaker, kLoadFlag), kSharedState)) << weaker;
}

TEST(ChangingLoads, ASharedWriteComesRoundALoop) {
  const auto with_before_write = [](std::string_view code) {
    return concat("top:", code, "st.shared.u32 [flag], %t; bar.sync 0;", kLoadFlag,
                  "setp.ne.u32 %p1, %r1, 0; @%p1 bra top;");
  };
  EXPECT_TRUE(diverges(with_before_write(""), kSharedState));
  EXPECT_FALSE(diverges(with_before_write("bar.sync 0;"), kSharedState));
}

TEST(ChangingLoads, TellsSharedArraysApart) {
  const auto write_to = [](std::string_view array) {
    return concat("mov.u32 %r2, ", array, "; shl.b32 %r3, %t, 2; add.u32 %r4, %r3, %r2; st.shared.u32 [%r4], 1;");
  };
  EXPECT_FALSE(differs_in_block(concat(write_to("tile"), kLoadFlag), kSharedState));
  EXPECT_FALSE(differs_in_block(concat(write_to("rest"), kLoadFlag), kSharedState));
  EXPECT_FALSE(
      differs_in_block(concat(write_to("tile"), "cvta.shared.u64 %rd1, flag; ld.u32 %r1, [%rd1];"), kSharedState));
  EXPECT_TRUE(differs_in_block(concat(write_to("tile"), "ld.shared.u32 %r1, [tile+8];"), kSharedState));
  EXPECT_TRUE(differs_in_block(concat(write_to("rest"), "ld.shared.u32 %r1, [same];"), kSharedState));
}

TEST(ChangingLoads, ACallerMayWriteWhatItsCalleeLoads) {
  EXPECT_TRUE(differs_in_block("st.shared.u32 [flag], 1; call (%r1), get;", kSharedState));
  EXPECT_FALSE(differs_in_block("st.shared.u32 [flag], 1; call (%r1), get_between_barriers;", kSharedState));
}

TEST(ChangingLoads, LanesLoadTogetherUnlessTheyMayTakeTurns) {
  const auto differs_after = [](std::string_view code, std::string_view load) {
    return diverges(concat("setp.lt.u32 %p2, %t, 7;", code, load, "setp.eq.u32 %p1, %r1, 0; @%p1 ret;", kShuffle), R"(
      .shared .u32 flag;
      .func lock() { membar.cta; ret; }
      .func (.reg .b32 v) get() { ld.shared.u32 v, [flag]; ret; })");
  };
  for (const std::string_view load : {kLoadFlag, std::string_view("ld.global.u32 %r1, [%ptr];")}) {
    EXPECT_FALSE(differs_after("st.u32 [%ptr], 1; atom.add.u32 %r2, [%ptr], 1;", load)) << load;
    for (const std::string_view turn :
         {"top: atom.shared.cas.b32 %r2, [%n], 0, 1; setp.ne.u32 %p3, %r2, 0; @%p3 bra top;", "membar.cta;",
          "call lock;",
          "top: ld.volatile.shared.u32 %r2, [%n]; setp.ne.u32 %p3, %r2, %t; @%p3 bra top; st.shared.u32 [%n], 1;",
          "bar.warp.sync %t;"}) {
      EXPECT_TRUE(differs_after(turn, load)) << turn << load;
      EXPECT_FALSE(differs_after(concat(turn, "bar.warp.sync -1;"), load)) << turn << load;
      EXPECT_FALSE(differs_after(concat(turn, "bar.sync 0;"), load)) << turn << load;
    }
    const std::string meet_after = concat(load, "@!%p2 bar.warp.sync -1; bar.sync 0;");
    EXPECT_TRUE(differs_after("@%p2 bar.warp.sync -1;", meet_after)) << load;
    EXPECT_TRUE(differs_after("@!%p2 bra join; bar.warp.sync -1; join:", meet_after)) << load;
  }
  EXPECT_TRUE(differs_after("membar.cta;", "call (%r1), get;"));
  EXPECT_FALSE(differs_after("membar.cta;", "ld.global.nc.u32 %r1, [%ptr];"));
}

TEST(MemberMask, AnActiveMaskNamesTheLanesThatAreThere) {
  constexpr std::string_view kTest = "setp.ge.u32 %p1, %t, %n;";
  EXPECT_FALSE(diverges(concat(kTest, "@%p1 ret; activemask.b32 %r1; bar.warp.sync %r1;")));
  EXPECT_FALSE(
      diverges(concat(kTest, "@%p1 ret; activemask.b32 %r1; @%p1 bra join; membar.cta; join: bar.warp.sync %r1;")));
  EXPECT_TRUE(diverges(concat(kTest, "activemask.b32 %r1; @%p1 ret; bar.warp.sync %r1;")));
  EXPECT_TRUE(diverges(concat(kTest, "activemask.b32 %r1; @%p1 bar.warp.sync %r1;")));
  EXPECT_TRUE(diverges(concat(kTest, "top: activemask.b32 %r1; @%p1 bra top; bar.warp.sync %r1; @%p1 bra top;")));
}

TEST(MemberMask, ABallotNamesTheLanesThatPassItsTest) {
  constexpr std::string_view kBallot = "setp.lt.u32 %p1, %t, %n; vote.sync.ballot.b32 %r1, %p1, -1;";
  EXPECT_FALSE(diverges(concat(kBallot, "@!%p1 ret; bar.warp.sync %r1;")));
  EXPECT_FALSE(diverges(concat(kBallot, "setp.ge.u32 %p2, %t, %n; @%p2 bra end; bar.warp.sync %r1;")));
  EXPECT_TRUE(diverges(concat(kBallot, "setp.ge.u32 %p2, %t, 7; @%p2 bra end; bar.warp.sync %r1;")));
  EXPECT_TRUE(diverges(concat(kBallot, "@!%p1 ret; bar.warp.sync -1;")));

  const auto loop_until = [&](std::string_view bound) {
    return concat(kBallot,
                  "@!%p1 ret; mov.u32 %r2, 0; top: bar.warp.sync %r1; add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, ",
                  bound, "; @%p2 bra top;");
  };
  EXPECT_FALSE(diverges(loop_until("%n")));
  EXPECT_TRUE(diverges(loop_until("%t")));
}

}  // namespace
}  // namespace elastic::ptx::test
