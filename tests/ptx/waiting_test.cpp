#include "tests/ptx/kernel_text.h"

namespace elastic::ptx::test {
namespace {

constexpr std::string_view kPoll = "ld.volatile.global.u32 %r2, [%ptr];";

bool waits(std::string_view code, std::string_view items = "") { return understood(code, items).may_wait; }

/// Repeats `code` until it makes %r1 non-zero.
bool spin_waits(std::string_view code, std::string_view items = "") {
  return waits(concat(".shared .u32 flag; .local .u32 own; top:", code, "setp.eq.u32 %p8, %r1, 0; @%p8 bra top;"),
               items);
}

TEST(Waiting, NeedsAFreshReadOfMemoryThatMayBeGlobal) {
  for (const std::string_view read :
       {"ld.volatile.global.u32 %r1, [%ptr];", "ld.volatile.u32 %r1, [%ptr];", "ld.acquire.gpu.u32 %r1, [%ptr];",
        "ld.relaxed.gpu.u32 %r1, [%ptr];", "ld.global.cv.u32 %r1, [%ptr];", "ld.global.cg.u32 %r1, [%ptr];",
        "ld.global.lu.u32 %r1, [%ptr];", "atom.global.add.u32 %r1, [%ptr], 0;",
        "membar.gl; ld.global.u32 %r1, [%ptr];"}) {
    EXPECT_TRUE(spin_waits(read)) << read;
  }
  for (const std::string_view read :
       {"ld.global.u32 %r1, [%ptr];", "ld.volatile.shared.u32 %r1, [flag];", "atom.shared.exch.b32 %r1, [flag], 0;",
        "cvta.shared.u64 %rd1, flag; add.s64 %rd2, %rd1, 4; ld.volatile.u32 %r1, [%rd2];",
        "membar.gl; ld.global.nc.u32 %r1, [%ptr];"}) {
    EXPECT_FALSE(spin_waits(read)) << read;
  }
  EXPECT_TRUE(spin_waits("cvta.shared.u64 %rd1, flag; selp.b64 %rd2, %rd1, %ptr, %p1; ld.volatile.u32 %r1, [%rd2];"));
}

TEST(Waiting, NeedsTheExitToDependOnTheRead) {
  for (const std::string_view path :
       {"add.u32 %r1, %r2, 1;", "setp.eq.u32 %p1, %r2, 0; @%p1 bra skip; mov.u32 %r1, 1; skip:",
        "setp.ne.u32 %p1, %r2, 0; @%p1 mov.u32 %r1, 1;",
        "st.shared.u32 [flag], %r2; bar.sync 0; ld.shared.u32 %r1, [flag];",
        "st.local.u32 [own], %r2; ld.u32 %r1, [%rd1];", "shfl.sync.idx.b32 %r1, %r2, 0, 31, -1;",
        "setp.ne.u32 %p1, %r2, 0; bar.red.popc.u32 %r1, 0, %p1;"}) {
    EXPECT_TRUE(spin_waits(concat(kPoll, path))) << path;
    EXPECT_FALSE(spin_waits(concat("ld.volatile.global.u32 %r3, [%ptr]; mov.u32 %r2, %n;", path))) << path;
  }
  EXPECT_FALSE(spin_waits(concat(kPoll, "st.local.u32 [own], %r2; ld.shared.u32 %r1, [flag];")));
}

constexpr std::string_view kLoad = "ld.global.u32 %r1, [%ptr];";

TEST(Waiting, ABarrierMakesAPollOfAFlagWhoeverWritesIt) {
  constexpr std::string_view kPeek = ".func (.reg .b32 v) peek(.reg .b64 a) { ld.u32 v, [a]; ret; }";
  for (const std::string_view read :
       {"ld.global.u32 %r1, [%ptr];", "ld.global.u64 %rd1, [%ptr]; ld.u32 %r1, [%rd1];", "call (%r1), peek, (%ptr);",
        "ld.global.u32 %r2, [%ptr]; or.b32 %r1, %r1, %r2;",
        "ld.global.u32 %r2, [%ptr]; st.shared.u32 [flag], %r2; ld.shared.u32 %r1, [flag];",
        "ld.global.u32 %r2, [%ptr]; setp.ne.u32 %p1, %r2, 0; @%p1 mov.u32 %r1, 1;"}) {
    EXPECT_TRUE(spin_waits(concat("bar.sync 0;", read), kPeek)) << read;
    EXPECT_FALSE(spin_waits(read, kPeek)) << read;
  }
  EXPECT_TRUE(waits(concat("top: bar.sync 0;", kLoad, "add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 1000;",
                           "setp.eq.u32 %p2, %r1, 0; and.pred %p3, %p1, %p2; @%p3 bra top;")));
}

TEST(Waiting, ABoundOrAListThatIsLoadedAnewIsNoFlag) {
  const std::string counted =
      concat("top: bar.sync 0;", kLoad, "add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, %r1; @%p1 bra top;");
  EXPECT_FALSE(waits(counted));
  EXPECT_FALSE(
      waits(concat("outer: mov.u32 %r2, 0;", counted, "sub.u32 %n, %n, 1; setp.ne.u32 %p2, %n, 0; @%p2 bra outer;")));
  EXPECT_FALSE(spin_waits(concat("bar.sync 0; add.s64 %ptr, %ptr, 4;", kLoad)));
  EXPECT_FALSE(spin_waits(concat("bar.sync 0; ld.global.u64 %ptr, [%ptr+8];", kLoad)));
  EXPECT_FALSE(
      spin_waits(concat("bar.sync 0; ld.shared.u32 %r2, [flag]; add.u32 %r3, %r2, 1; st.shared.u32 [flag], %r3;",
                        "ld.global.u32 %r4, [%ptr]; div.u32 %r1, %r2, %r4;")));
  EXPECT_TRUE(waits(concat("st.global.u32 [%ptr+4], 1;", counted)));
}

TEST(Waiting, ALoadThatOnlyChoosesWorkInACountedLoopIsNoFlag) {
  const auto with_exit_on = [](std::string_view value) {
    return concat("top: bar.sync 0;", kLoad, "setp.eq.u32 %p1, %r1, 0; @%p1 bra next;",
                  "ld.global.u32 %r3, [%rd1]; st.global.u32 [%rd2], %r3;",
                  "next: add.u32 %r2, %r2, 1; setp.lt.u32 %p2, ", value, ", %n; @%p2 bra top;");
  };
  EXPECT_FALSE(waits(with_exit_on("%r2")));
  EXPECT_TRUE(waits(with_exit_on("%r3")));
}

TEST(Waiting, AWarpsBarrierMakesAPollToo) { EXPECT_TRUE(spin_waits(concat("bar.warp.sync -1;", kLoad))); }

TEST(Waiting, AScanOfAllFlagsInEachRoundIsAPoll) {
  const auto scan_from = [](std::string_view start) {
    return concat("bar.sync 0; mov.u32 %r1, 0;", start, "scan: ld.global.u32 %r2, [%rd1]; add.u32 %r1, %r1, %r2;",
                  "add.s64 %rd1, %rd1, 4; setp.lt.u64 %p1, %rd1, %rd2; @%p1 bra scan;");
  };
  EXPECT_TRUE(spin_waits(scan_from("mov.u64 %rd1, %ptr;")));
  EXPECT_FALSE(spin_waits(scan_from("add.s64 %ptr, %ptr, 64; mov.u64 %rd1, %ptr;")));
}

TEST(Waiting, AFlagMayMoveOnBetweenWaits) {
  EXPECT_TRUE(waits(concat("outer: add.s64 %ptr, %ptr, 4; add.u32 %r2, %r2, 1; inner: bar.sync 0;", kLoad,
                           "setp.lt.u32 %p1, %r1, %r2; @%p1 bra inner; setp.lt.u32 %p2, %r2, %n; @%p2 bra outer;")));
}

TEST(Waiting, FollowsAPollThroughGlobalMemory) {
  constexpr std::string_view kRefresh = R"(
    .func refresh(.reg .b64 a, .reg .b64 b) { .reg .b32 v; ld.volatile.global.u32 v, [a]; st.global.u32 [b], v; ret; })";
  EXPECT_TRUE(spin_waits(concat("ld.volatile.global.u32 %r2, [%rd1]; st.global.u32 [%rd2], %r2;", kLoad)));
  EXPECT_TRUE(spin_waits(concat("call refresh, (%rd1, %ptr);", kLoad), kRefresh));
  // A search that queues what it finds moves on. A loop that stores beside one flag waits for it.
  constexpr std::string_view kQueue =
      "add.u32 %r3, %r3, 1; atom.global.add.u32 %r2, [%rd1], 1; mad.wide.u32 %rd3, %r2, 4, %rd2; st.global.u32 [%rd3], "
      "%r3;";
  EXPECT_FALSE(spin_waits(concat(kQueue, "mad.wide.u32 %rd4, %r3, 4, %ptr; ld.global.u32 %r1, [%rd4];")));
  EXPECT_TRUE(spin_waits(concat(kQueue, kLoad)));
}

TEST(Waiting, NeedsTheReadToBeRepeated) {
  EXPECT_FALSE(waits(concat(kPoll, "top: sub.u32 %r2, %r2, 1; setp.ne.u32 %p1, %r2, 0; @%p1 bra top;")));
  EXPECT_TRUE(waits(concat("top:", kPoll, "setp.ne.u32 %p1, %r2, 0; @%p1 ret; bra top;")));
  EXPECT_TRUE(waits(
      concat("top:", kPoll, "setp.ne.u32 %p1, %r2, 0; @%p1 bra end; setp.eq.u32 %p2, %n, 0; @%p2 trap; bra top;")));
}

TEST(Waiting, LooksThroughCallees) {
  constexpr std::string_view kCallees = R"(
    .func (.reg .b32 v) poll(.reg .b64 a) { ld.volatile.u32 v, [a]; ret; }
    .func (.reg .b32 v) peek(.reg .b64 a) { ld.global.u32 v, [a]; ret; }
    .func publish(.reg .b64 a) { .reg .b32 v; call (v), poll, (a); st.shared.u32 [0], v; ret; }
    .func spin(.reg .b64 a) { .reg .b32 v; .reg .pred p; top: call (v), poll, (a); setp.eq.u32 p, v, 0; @p bra top; ret; }
    .func recurse(.reg .b64 a) { .reg .b32 v; .reg .pred p; call (v), poll, (a); setp.eq.u32 p, v, 0; @p call recurse, (a); ret; }
    .func exit_if(.reg .b32 v) { .reg .pred p; setp.ne.u32 p, v, 0; @p exit; ret; })";
  EXPECT_TRUE(spin_waits("call (%r1), poll, (%ptr);", kCallees));
  EXPECT_FALSE(spin_waits("call (%r1), peek, (%ptr);", kCallees));
  EXPECT_TRUE(spin_waits("call (%r1), peek, (%ptr); fence.sc.gpu;", kCallees));
  EXPECT_TRUE(spin_waits("call publish, (%ptr); ld.shared.u32 %r1, [flag];", kCallees));
  EXPECT_TRUE(waits("call spin, (%ptr);", kCallees));
  EXPECT_TRUE(waits("call recurse, (%ptr);", kCallees));
  EXPECT_TRUE(waits(concat("top:", kPoll, "call exit_if, (%r2); bra top;"), kCallees));
  EXPECT_FALSE(waits("call (%r1), poll, (%ptr);", kCallees));
}

/// Swaps %r1 for one more, and sets %p1 if that failed.
constexpr std::string_view kSwap =
    "add.u32 %r3, %r1, 1; atom.global.cas.b32 %r2, [%ptr], %r1, %r3; setp.ne.u32 %p1, %r2, %r1;";

TEST(SwapRetry, ExpectingTheLastValueIsNoWait) {
  EXPECT_FALSE(waits(concat("top:", kSwap, "mov.u32 %r1, %r2; @%p1 bra top;")));
  EXPECT_FALSE(waits(concat("top: ld.volatile.global.u32 %r1, [%ptr];", kSwap, "@%p1 bra top;")));
  EXPECT_FALSE(waits(concat("top: setp.ge.u32 %p2, %r1, %n; @%p2 bra end;", kSwap, "mov.u32 %r1, %r2; @%p1 bra top;")));
  EXPECT_FALSE(waits(concat(
      "top:", kSwap, "mov.u32 %r1, %r2; @%p1 bra top; sub.u32 %n, %n, 1; setp.ne.u32 %p2, %n, 0; @%p2 bra top;")));
}

TEST(SwapRetry, ALockIsAWait) {
  EXPECT_TRUE(waits("top: atom.global.cas.b32 %r1, [%ptr], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra top;"));
  EXPECT_TRUE(waits(concat("top:", kSwap, "@%p1 bra top;")));
  EXPECT_TRUE(waits(concat("top: ld.volatile.global.u32 %r1, [%ptr+4];", kSwap, "@%p1 bra top;")));
  EXPECT_TRUE(waits(concat("top: setp.eq.u32 %p2, %r1, 1; @!%p2 bra swap; mov.u32 %r1, 0; swap:", kSwap,
                           "mov.u32 %r1, %r2; @%p1 bra top;")));
}

TEST(SwapRetry, GoingOnAfterSuccessIsAWait) {
  EXPECT_TRUE(waits(concat("top:", kSwap, "mov.u32 %r1, %r2; @!%p1 bra top;")));
  EXPECT_TRUE(waits(concat("top:", kSwap, "mov.u32 %r1, %r2; @%p1 bra top; setp.ne.u32 %p2, %r2, %n; @%p2 bra top;")));
}

}  // namespace
}  // namespace elastic::ptx::test
