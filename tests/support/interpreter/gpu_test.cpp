#include <gmock/gmock.h>

#include <set>

#include "tests/support/interpreter/test_kernel.h"

namespace elastic::interpreter {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::uint32_t>;

/// Every different output that one block gives under many schedules.
std::set<Words> outputs_of(std::string_view declarations, std::string_view body, std::uint32_t threads,
                           std::size_t words) {
  std::set<Words> outputs;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    TestKernel kernel(declarations, body);
    const Outcome outcome = kernel.run({1}, {threads}, hostile_schedule(seed));
    EXPECT_TRUE(outcome) << outcome.message;
    outputs.insert(kernel.words(words));
  }
  return outputs;
}

void expect_output(std::string_view declarations, std::string_view body, std::uint32_t threads, const Words& expected) {
  EXPECT_THAT(outputs_of(declarations, body, threads, expected.size()), testing::ElementsAre(expected));
}

Outcome outcome_of(std::string_view declarations, std::string_view body, std::uint32_t threads = 1) {
  return TestKernel(declarations, body).run({1}, {threads}, {.step_limit = 100'000});
}

TEST(Interpreter, ReachesEverySpaceDirectlyAndByGenericAddress) {
  expect_output(".const .u32 k[2] = {3, 4}; .global .s8 g[2] = {1, -1}; .global .u64 pointer = generic(k)+4;", R"(
    .shared .align 8 .u32 s[2]; .local .u32 l;
    ld.const.v2.u32 {%a, %b}, [k]; st.shared.v2.u32 [s], {%b, %a};
    cvta.shared.u64 %d, s; ld.u32 %a, [%d+4]; st.global.u32 [%out], %a;
    cvta.local.u64 %d, l; st.u32 [%d], 8; ld.local.u32 %a, [l]; st.global.u32 [%out+4], %a;
    ld.global.s8 %a, [g+1]; st.global.u32 [%out+8], %a;
    ld.global.u64 %d, [pointer]; ld.u32 %a, [%d]; st.global.u32 [%out+12], %a;)",
                1, {3, 8, 0xffffffff, 4});
}

TEST(Interpreter, InnerNamesHideOuterOnes) {
  expect_output("", R"(
    mov.u32 %a, 1;
    { .reg .b32 %a; mov.u32 %a, 2; bra NEXT; mov.u32 %a, 3; NEXT: st.global.u32 [%out], %a; }
    NEXT: st.global.u32 [%out+4], %a;)",
                1, {2, 1});
}

TEST(Interpreter, CallsRecurse) {
  expect_output(R"(
    .func (.param .b32 result) factorial(.reg .b32 %n) {
      .reg .b32 %m; .reg .pred %p;
      mov.u32 %m, 1; setp.eq.u32 %p, %n, 0; @%p bra DONE;
      sub.u32 %m, %n, 1;
      { .param .b32 inner; call (inner), factorial, (%m); ld.param.b32 %m, [inner]; }
      mul.lo.u32 %m, %m, %n;
      DONE: st.param.b32 [result], %m; ret;
    })",
                ".param .b32 r; call (r), factorial, (%t); ld.param.b32 %a, [r]; st.global.u32 [%mine], %a;", 6,
                {1, 1, 2, 6, 24, 120});
}

TEST(Interpreter, ShufflesKeepToTheirSegments) {
  expect_output("", "shfl.sync.down.b32 %a, %t, 1, 0x1c1f, -1; st.global.u32 [%mine], %a;", 32,
                {1, 2, 3, 3, 5, 6, 7, 7});
  expect_output("", "shfl.sync.up.b32 %a, %t, 2, 0x1c00, -1; st.global.u32 [%mine], %a;", 32, {0, 1, 0, 1, 4, 5, 4, 5});
  expect_output("", "shfl.sync.idx.b32 %a, %t, 2, 0x1c1f, -1; st.global.u32 [%mine], %a;", 32,
                {2, 2, 2, 2, 6, 6, 6, 6});
  expect_output("", "shfl.sync.bfly.b32 %a, %t, 1, 31, -1; st.global.u32 [%mine], %a;", 32, {1, 0, 3, 2});
}

TEST(Interpreter, NothingWaitsForThreadsThatHaveExited) {
  expect_output("", R"(
    setp.gt.u32 %p, %t, 2; @%p exit;
    vote.sync.ballot.b32 %a, !%p, -1; bar.red.popc.u32 %b, 0, !%p; activemask.b32 %c; bar.warp.sync -1;
    st.global.v4.u32 [%out], {%a, %b, %c, %c};)",
                70, {7, 3, 7});
}

TEST(Interpreter, LanesThatBranchApartStayApartUntilTheySynchronise) {
  constexpr std::string_view kSplit = "setp.eq.u32 %p, %t, 0; @%p bra JOIN; mov.u32 %b, 0; JOIN:";
  constexpr std::string_view kReport = "activemask.b32 %a; st.global.u32 [%mine], %a;";
  expect_output("", concat(kSplit, kReport), 3, {1, 6, 6});
  expect_output("", concat(kSplit, "bar.warp.sync -1;", kReport), 3, {7, 7, 7});
}

TEST(Interpreter, ExposesARaceThatABarrierRemoves) {
  const auto body = [](std::string_view between) {
    return concat("setp.eq.u32 %p, %t, 40; @%p st.global.u32 [%out+4], 1;", between,
                  "setp.eq.u32 %p, %t, 0; @%p ld.global.u32 %a, [%out+4]; @%p st.global.u32 [%out], %a;");
  };
  EXPECT_EQ(outputs_of("", body(""), 64, 1), (std::set<Words>{{0}, {1}}));
  EXPECT_EQ(outputs_of("", body("bar.warp.sync -1;"), 64, 1), (std::set<Words>{{0}, {1}}));
  expect_output("", body("bar.sync 0;"), 64, {1});
  expect_output("", body("setp.ge.u32 %q, %t, 32; @%q bar.arrive 3, 64; @!%q bar.sync 3, 64;"), 64, {1});
}

TEST(Interpreter, ExposesLostUpdates) {
  EXPECT_GT(outputs_of("", "ld.global.u32 %a, [%out]; add.u32 %a, %a, 1; st.global.u32 [%out], %a;", 20, 1).size(), 1U);
  expect_output("", "red.global.add.u32 [%out], 1;", 20, {20});
}

TEST(Interpreter, SharedMemoryAndRegistersStartAsRubbish) {
  EXPECT_GT(outputs_of(".shared .u32 s;", "ld.shared.u32 %a, [s]; st.global.u32 [%out], %a;", 1, 1).size(), 10U);
  EXPECT_GT(outputs_of("", "st.global.u32 [%out], %c;", 1, 1).size(), 10U);
}

TEST(Interpreter, AsynchronousCopiesLandOnlyWhenAwaited) {
  expect_output(".shared .u32 s; .global .u32 g = 5;", R"(
    st.shared.u32 [s], 1; cp.async.ca.shared.global [s], [g], 4; cp.async.commit_group;
    cp.async.wait_group 1; ld.shared.u32 %a, [s];
    cp.async.wait_group 0; ld.shared.u32 %b, [s]; st.global.v2.u32 [%out], {%a, %b};)",
                1, {1, 5});
}

TEST(Interpreter, BlocksStartInOrderAsSlotsFreeUp) {
  constexpr std::string_view kAwaitPredecessor = R"(
    mov.u32 %b, %ctaid.x;
    WAIT: ld.volatile.global.u32 %a, [%out]; setp.ne.u32 %p, %a, %b; @%p bra WAIT;
    mov.u32 %c, %smid; shl.b32 %c, 1, %c; red.global.or.b32 [%out+4], %c; red.global.add.u32 [%out], 1;)";
  for (std::uint64_t seed = 0; seed < kOrders.size(); ++seed) {
    TestKernel kernel("", kAwaitPredecessor);
    Schedule schedule = hostile_schedule(seed);
    schedule.between_turns = [](const Progress& progress) {
      ASSERT_THAT(progress.resident, testing::Each(testing::Le(4)));
    };
    ASSERT_TRUE(kernel.run({40}, {1}, schedule));
    EXPECT_EQ(kernel.words(2), (Words{40, 0b100101}));
  }
}

TEST(Interpreter, LaunchesAndTheHostRunAtOnce) {
  TestKernel kernel("", R"(
    red.global.add.u32 [%out], 1;
    WAIT: ld.volatile.global.u32 %a, [%out]; setp.lt.u32 %p, %a, 10; @%p bra WAIT;)");
  Schedule schedule{.step_limit = 100'000};
  schedule.between_turns = [&](const Progress&) {
    if (kernel.words(1)[0] == 3) kernel.memory.write(kernel.out, 10);
  };
  EXPECT_TRUE(run(Gpu{}, kernel.memory, {kernel.launch({1}, {1}), kernel.launch({2}, {1})}, schedule));
}

TEST(Interpreter, ReportsADeadlockAndWhereThreadsWait) {
  const Outcome outcome = outcome_of("", "setp.eq.u32 %p, %t, 5; @%p bar.warp.sync -1; bar.sync 0;", 32);
  EXPECT_EQ(outcome.ending, Ending::deadlock);
  EXPECT_THAT(outcome.message, HasSubstr("thread 5 of block 0 at bar.warp.sync"));
  EXPECT_EQ(outcome_of("", "shr.u32 %a, %t, 5; bar.sync %a;", 64).ending, Ending::deadlock);
}

TEST(Interpreter, ReportsEndlessLoops) { EXPECT_EQ(outcome_of("", "SPIN: bra SPIN;").ending, Ending::step_limit); }

TEST(Interpreter, ReportsBadAccesses) {
  for (const char* body : {"st.global.u32 [%out+512], 1;", "st.global.u32 [%out+-4], 1;", "st.global.u32 [%out+2], 1;",
                           "ld.shared.u32 %a, [s+16];", "ld.const.u32 %a, [%out];", "ld.param.u32 %a, [out+8];",
                           "mov.u64 %d, s; ld.u32 %a, [%d];", "call endless;"}) {
    EXPECT_EQ(outcome_of(".shared .u32 s[4]; .func endless() { call endless; }", body).ending, Ending::bad_access)
        << body;
  }
}

TEST(Interpreter, ReportsWhatItDoesNotKnowOnceAThreadGetsThere) {
  for (const char* body : {"frobnicate.u32 %a;", "add.sat.s32 %a, 1, 2;", "mov.u32 %a, %pm0;", "bra NOWHERE;"}) {
    EXPECT_EQ(outcome_of("", body).ending, Ending::unknown) << body;
    EXPECT_TRUE(outcome_of("", concat("ret; ", body))) << body;
  }
  EXPECT_THAT(outcome_of("", "frobnicate.u32 %a;").message, HasSubstr("frobnicate.u32"));
}

TEST(Interpreter, ReportsUndefinedSynchronisation) {
  EXPECT_EQ(outcome_of("", "setp.eq.u32 %p, %t, 0; @%p bar.sync 0; @!%p bar.sync 0;", 2).ending, Ending::undefined);
  EXPECT_TRUE(outcome_of("", "setp.eq.u32 %p, %t, 0; @%p barrier.sync 0; @!%p barrier.sync 0;", 2));
  EXPECT_EQ(outcome_of("", "bar.warp.sync 2;").ending, Ending::undefined);
}

TEST(Interpreter, RefusesLaunchesThatTheDriverWould) {
  TestKernel kernel("", "");
  EXPECT_EQ(kernel.run({1}, {1025}).ending, Ending::invalid_launch);
  Launch launch = kernel.launch({1}, {1});
  launch.arguments = {bytes_of(std::uint32_t{1})};
  EXPECT_EQ(run(Gpu{}, kernel.memory, {launch}, {}).ending, Ending::invalid_launch);
}

}  // namespace
}  // namespace elastic::interpreter
