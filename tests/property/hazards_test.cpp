// Kernels that a careless rewrite breaks. Each has known results, and the same ones in every variant.

#include <gtest/gtest.h>

#include <functional>

#include "support/text.h"
#include "tests/property/trial.h"

namespace elastic::property {
namespace {

constexpr std::uint64_t kRuns = 10;

const std::vector kEveryVariant = {kLoop, kResizedLoop, kSlice};
const std::vector kWholeBlocks = {kLoop, kSlice};
const std::vector kOnlySlices = {kSlice};

using Expected = std::function<std::uint32_t(std::uint32_t block, std::uint32_t thread)>;

void check(const Case& logical, const std::vector<rewrite::Variant>& variants, const Expected& expected) {
  const Subject subject(logical.ptx);
  Trial reference(subject, logical);
  ASSERT_EQ(reference.run({reference.original_launch()}, {}), "");
  const std::vector<std::uint32_t> output = reference.output();
  const auto threads = static_cast<std::uint32_t>(logical.block.size());
  for (std::uint32_t i = 0; i + Case::kCommonWords < output.size(); ++i) {
    ASSERT_EQ(output[Case::kCommonWords + i], expected(i / threads, i % threads)) << "thread " << i;
  }
  EXPECT_EQ(subject.variants(logical.block), variants) << rewrite::explain(subject.eligibility());
  for (const rewrite::Variant& variant : subject.variants(logical.block)) {
    for (std::uint64_t seed = 0; seed < kRuns; ++seed) {
      ASSERT_EQ(compare_variant(subject, logical, reference, variant, seed), "");
    }
  }
}

TEST(Hazards, GridsAndBlocksOfThreeDimensions) {
  const std::string ptx = module_text("", R"(
    mad.lo.u32 %a, %block, 1000, %thread; mad.lo.u32 %a, %blocks, 100000, %a;
    red.global.add.u32 [%mine], %a;)");
  for (const device::Extent block : {device::Extent{5, 3, 2}, {1, 1, 1}, {33, 1, 1}, {1, 7, 5}}) {
    check({ptx, {5, 3, 2}, block}, kEveryVariant, [](auto b, auto t) { return 3'000'000 + b * 1000 + t; });
  }
}

TEST(Hazards, IdsReadAsHalfWords) {
  const std::string ptx = module_text("", R"(
    .reg .b16 %half;
    mov.u16 %half, %nctaid.y; cvt.u32.u16 %a, %half;
    cvt.u32.u16 %b, %ctaid.z; mad.lo.u32 %a, %b, 10, %a;
    red.global.add.u32 [%mine], %a;)");
  check({ptx, {2, 3, 2}, {3}}, kEveryVariant, [](auto b, auto) { return b / 6 * 10 + 3; });
}

TEST(Hazards, IdsReadAsAVectorAreRefused) {
  const std::string ptx = module_text("", "mov.v4.u32 {%a, %b, %c, %threads}, %ctaid; st.global.u32 [%mine], %b;");
  check({ptx, {2, 3}, {3}}, {}, [](auto b, auto) { return b / 2; });
}

TEST(Hazards, SharedMemoryIsReusedWithNoBarrierAfterTheLastRead) {
  constexpr std::string_view kBody = R"(
    mov.u32 %c, tile; mad.lo.u32 %a, %thread, 4, %c; st.shared.u32 [%a], %block;
    bar.sync 0;
    sub.u32 %a, 71, %thread; mad.lo.u32 %a, %a, 4, %c; ld.shared.u32 %a, [%a];
    mov.u32 %b, %dynamic_smem_size; add.u32 %a, %a, %b;
    st.global.u32 [%mine], %a;)";
  check({module_text(".shared .u32 tile[72];", kBody), {20}, {72}}, kWholeBlocks, [](auto b, auto) { return b; });
  check({module_text(".extern .shared .u32 tile[];", kBody), {20}, {72}, 288}, kWholeBlocks,
        [](auto b, auto) { return b + 288; });
}

TEST(Hazards, ReturnBeforeABarrier) {
  const std::string ptx = module_text(".shared .u32 tile[40];", R"(
    mul.lo.u32 %b, %block, 3;
    setp.gt.u32 %p, %thread, %b; @%p ret;
    mov.u32 %c, tile; mad.lo.u32 %a, %thread, 4, %c; st.shared.u32 [%a], %thread;
    bar.sync 0;
    sub.u32 %a, %b, %thread; mad.lo.u32 %a, %a, 4, %c; ld.shared.u32 %a, [%a];
    st.global.u32 [%mine], %a;)");
  check({ptx, {14}, {40}}, kOnlySlices, [](auto b, auto t) { return t <= 3 * b ? 3 * b - t : 0; });
}

/// Loop mode, were it allowed, must go wrong: else the kernel shows nothing.
void check_needs_slices(const Case& logical, const Expected& expected) {
  check(logical, kOnlySlices, expected);
  Subject subject(logical.ptx);
  Trial reference(subject, logical);
  ASSERT_EQ(reference.run({reference.original_launch()}, {}), "");
  subject.overlook_divergent_exit();
  EXPECT_NE(compare_variant(subject, logical, reference, kLoop, 0), "");
}

constexpr std::string_view kLock = R"(
  LOCK: atom.shared.cas.b32 %a, [lock], 0, 1; setp.ne.u32 %q, %a, 0; @%q bra LOCK;
  membar.cta;)";
constexpr std::string_view kUnlock = "membar.cta; atom.shared.exch.b32 %a, [lock], 0;";

/// Every thread loads its warp's place under a lock. The first two warps stay to be counted.
Case warps_take_places(std::string_view pointers, std::string_view load, std::string_view store) {
  const std::string body = concat(".reg .b64 %first, %count; mad.wide.s32 %first, %thread, -4, %mine;", pointers, R"(
    setp.eq.u32 %q, %thread, 0; @%q st.shared.u32 [lock], 0; @%q st.shared.u32 [taken], 0;
    bar.sync 0;
    and.b32 %b, %thread, 31; setp.ne.u32 %p, %b, 0; @%p bra LOCKED;)",
                                  kLock, "LOCKED: bar.warp.sync -1;", load, R"(
    bar.warp.sync -1; @%p bra UNLOCKED;
    add.u32 %b, %c, 1;)",
                                  store, kUnlock, R"(
  UNLOCKED:
    setp.ge.u32 %q, %c, 2; @%q ret;
    bar.red.popc.u32 %a, 0, !%q; @!%p red.global.add.u32 [%first+4], %a;)");
  return {module_text(".shared .u32 lock; .shared .u32 taken;", body), {20}, {128}};
}

TEST(Hazards, ReturnDecidedUnderALock) {
  check_needs_slices(warps_take_places("", "ld.shared.u32 %c, [taken];", "st.shared.u32 [taken], %b;"),
                     [](auto, auto t) { return t == 1 ? 128 : 0; });
}

TEST(Hazards, ReturnDecidedUnderALockThroughPointersThatAlias) {
  constexpr std::string_view kPointers = R"(
    mul.lo.u32 %a, %block, %threads; mad.wide.u32 %count, %a, 4, %out;
    st.global.u64 [%first+8], %first; bar.sync 0; ld.global.u64 %address, [%first+8]; bar.sync 0;
    st.global.u64 [%first+8], 0;)";
  check_needs_slices(warps_take_places(kPointers, "ld.global.u32 %c, [%count+16];", "st.u32 [%address], %b;"),
                     [](auto, auto t) { return t == 0 ? 4 : (t == 1 ? 128 : 0); });
}

TEST(Hazards, LanesReturnByTheirTurnUnderALock) {
  const std::string ptx =
      module_text(".shared .u32 lock; .shared .u32 taken;",
                  concat(R"(
    setp.eq.u32 %q, %thread, 0; @%q st.shared.u32 [lock], 0; @%q st.shared.u32 [taken], 0;
    bar.sync 0;)",
                         kLock, "ld.shared.u32 %c, [taken]; add.u32 %b, %c, 1; st.shared.u32 [taken], %b;", kUnlock, R"(
    setp.ge.u32 %q, %c, 3; @%q ret;
    vote.sync.ballot.b32 %a, !%q, 0xffffffff; popc.b32 %a, %a;
    mad.wide.s32 %address, %thread, -4, %mine; red.global.add.u32 [%address], %a;)"));
  check_needs_slices({ptx, {20}, {8}}, [](auto, auto t) { return t == 0 ? 9 : 0; });
}

TEST(Hazards, ReturnBeforeAVote) {
  const std::string ptx = module_text("", R"(
    setp.gt.u32 %p, %thread, %block; @%p ret;
    vote.sync.ballot.b32 %a, !%p, 0xffffffff; popc.b32 %a, %a;
    st.global.u32 [%mine], %a;)");
  check({ptx, {20}, {32}}, kOnlySlices, [](auto b, auto t) { return t <= b ? b + 1 : 0; });
}

TEST(Hazards, WholeBlocksReturnBeforeABarrier) {
  const std::string ptx = module_text("", R"(
    rem.u32 %b, %block, 3; setp.eq.u32 %p, %b, 1; @%p ret;
    setp.lt.u32 %q, %thread, %block; bar.red.popc.u32 %a, 0, %q;
    st.global.u32 [%mine], %a;)");
  check({ptx, {20}, {40}}, kWholeBlocks, [](auto b, auto) { return b % 3 == 1 ? 0 : b; });
}

TEST(Hazards, ThreadsReturnAfterTheLastBarrier) {
  const std::string ptx = module_text("", R"(
    bar.sync 0;
    setp.lt.u32 %p, %thread, %block; @%p exit;
    red.global.add.u32 [%mine], 1;)");
  check({ptx, {20}, {40}}, kWholeBlocks, [](auto b, auto t) { return t < b ? 0 : 1; });
}

TEST(Hazards, VotesInAPartialWarp) {
  const std::string ptx = module_text("", R"(
    setp.ge.u32 %p, %thread, %block; vote.sync.ballot.b32 %a, %p, 0xffffffff; popc.b32 %a, %a;
    st.global.u32 [%mine], %a;)");
  check({ptx, {20}, {13, 3}}, kWholeBlocks, [](auto b, auto t) { return t < 32 ? 32 - b : 7; });
}

TEST(Hazards, WarpsStartEachBlockTogether) {
  const std::string ptx = module_text("", R"(
    activemask.b32 %a; popc.b32 %a, %a; st.global.u32 [%mine], %a;
    setp.lt.u32 %p, %thread, %block; @%p ret;
    red.global.add.u32 [%out], 1;)");
  const Case logical{ptx, {20}, {40}};
  check(logical, kWholeBlocks, [](auto, auto t) { return t < 32 ? 32 : 8; });
}

TEST(Hazards, SomeWarpsMeetAtABarrierOfTheirOwn) {
  const std::string ptx = module_text(".shared .u32 message;", R"(
    setp.ge.u32 %p, %thread, 64; @%p bra DONE;
    setp.eq.u32 %q, %thread, 40; @%q st.shared.u32 [message], %block;
    bar.sync 0, 64;
    ld.shared.u32 %a, [message]; st.global.u32 [%mine], %a;
  DONE:
    bar.sync 1;)");
  check({ptx, {12}, {96}}, kOnlySlices, [](auto b, auto t) { return t < 64 ? b : 0; });
}

TEST(Hazards, AnAsynchronousCopyIsStillInFlightAtTheEnd) {
  constexpr std::string_view kState = ".shared .u32 slot; .global .u32 late = 999;";
  constexpr std::string_view kBody = R"(
    st.shared.u32 [slot], %block;
    cp.async.wait_all;
    ld.shared.u32 %a, [slot]; st.global.u32 [%mine], %a;
    mov.u64 %address, late; cp.async.ca.shared.global [slot], [%address], 4;)";
  check({module_text(kState, kBody, 80), {20}, {1}}, kWholeBlocks, [](auto b, auto) { return b; });
}

TEST(Hazards, IdsInNestedCallees) {
  constexpr std::string_view kCallees = R"(
    .func (.reg .b32 %after) blocks_after_mine() {
      .reg .b32 %a;
      mov.u32 %after, %nctaid.x; mov.u32 %a, %ctaid.x; not.b32 %a, %a; add.u32 %after, %after, %a;
      ret;
    }
    .func (.param .b32 result) plus_thread() {
      .reg .b32 %a, %b;
      call (%a), blocks_after_mine; mov.u32 %b, %tid.y; mad.lo.u32 %a, %b, 100, %a;
      st.param.b32 [result], %a;
      ret;
    })";
  const std::string ptx = module_text(kCallees, R"(
    { .param .b32 result; call (result), plus_thread, (); ld.param.b32 %a, [result]; }
    st.global.u32 [%mine], %a;)");
  check({ptx, {20}, {2, 3}}, kEveryVariant, [](auto b, auto t) { return 19 - b + t / 2 * 100; });
}

TEST(Hazards, ExitInACallee) {
  const std::string ptx = module_text(".func leave() { exit; }", R"(
    setp.lt.u32 %p, %thread, %block; @%p call leave;
    st.global.u32 [%mine], 1;)");
  check({ptx, {9}, {8}}, kOnlySlices, [](auto b, auto t) { return t < b ? 0 : 1; });
}

TEST(Hazards, ClusterIds) {
  constexpr std::string_view kBody = R"(
    mov.u32 %a, %clusterid.x; mov.u32 %b, %clusterid.y; mad.lo.u32 %a, %b, 10, %a;
    mov.u32 %b, %cluster_ctarank; mad.lo.u32 %a, %b, 100, %a;
    mov.u32 %b, %nclusterid.x; mad.lo.u32 %a, %b, 1000, %a;
    red.global.add.u32 [%mine], %a;)";
  check({.ptx = module_text("", kBody, 90), .grid = {6, 4}, .block = {2}, .cluster = device::Extent{2, 2}}, kOnlySlices,
        [](auto b, auto) { return 3000 + (b / 6 % 2 * 2 + b % 2) * 100 + b / 12 * 10 + b % 6 / 2; });
}

TEST(Hazards, ModuleStateIsTheOriginals) {
  const std::string ptx = module_text(".const .u32 step; .global .u32 total = 7;", R"(
    setp.ne.u32 %p, %thread, 0; @%p ret;
    ld.const.u32 %a, [step]; red.global.add.u32 [total], %a;)");
  const Subject subject(ptx);
  for (const rewrite::Variant& variant : kEveryVariant) {
    Trial trial(subject, {ptx, {20}, {3}});
    for (const std::uint32_t step : {1, 10, 100}) {
      trial.memory.write(trial.address_of("step"), step);
      ASSERT_EQ(trial.run_at_random(variant, step), "");
    }
    EXPECT_EQ(trial.memory.read<std::uint32_t>(trial.address_of("total")), 7U + 111 * 20) << describe(variant);
  }
}

TEST(Hazards, AHandmadeGridBarrierIsRefusedBecauseFewerBlocksWouldHang) {
  const std::string ptx = module_text("", R"(
    red.global.add.u32 [%out], 1;
  WAIT:
    ld.volatile.global.u32 %a, [%out]; setp.lt.u32 %p, %a, %blocks; @%p bra WAIT;)");
  const Subject subject(ptx);
  EXPECT_EQ(subject.eligibility().against_loop, Reason::may_wait);
  EXPECT_EQ(subject.eligibility().against_slice, Reason::may_wait);

  Trial roomy(subject, {ptx, {12}, {1}});
  EXPECT_EQ(roomy.run({roomy.original_launch()}, {}), "");
  Trial cramped(subject, {ptx, {13}, {1}});
  EXPECT_EQ(interpreter::run(cramped.gpu, cramped.memory, {cramped.original_launch()}, {.step_limit = 100'000}).ending,
            interpreter::Ending::step_limit);
}

}  // namespace
}  // namespace elastic::property
