#include <gmock/gmock.h>

#include "tests/ptx/kernel_text.h"

namespace elastic::ptx::test {
namespace {

using testing::ElementsAre;

struct Row {
  Traits trait;
  std::string_view code;
  std::string_view near_miss;
};

constexpr std::string_view kItems = R"(
  .extern .func __cudaCDP2LaunchDeviceV2(); .extern .func cudaGraphLaunch(); .extern .func nvshmem_quiet();
  .extern .func free(.param .b64 p);
  .global .u32 ncclShmem, funccl; .shared .u32 tile;
  .func plain() { ret; }
  .func exits() { exit; }
  .func grows() { .reg .b64 a; alloca.u64 a, 8; ret; }
)";

constexpr Row kRows[] = {
    {trait::kLaunchesKernels, "call __cudaCDP2LaunchDeviceV2;", "call free, (%ptr);"},
    {trait::kLaunchesKernels, "call cudaGraphLaunch;", "call plain;"},
    {trait::kCooperative, "mov.u32 %r1, %envreg2;", "mov.u32 %r1, %nsmid;"},
    {trait::kDependentLaunch, "griddepcontrol.wait;", "membar.gl;"},
    {trait::kCommunicates, "ld.global.u32 %r1, [ncclShmem];", "ld.global.u32 %r1, [funccl];"},
    {trait::kCommunicates, "call nvshmem_quiet;", "call plain;"},
    {trait::kCommunicates, "multimem.st.b32 [%ptr], %n;", "st.b32 [%ptr], %n;"},
    {trait::kFunctionPointer, "shape: .callprototype _ (); call %ptr, (), shape;", "call plain, ();"},
    {trait::kFunctionPointer, "mov.u64 %rd1, plain;", "{ .reg .b64 plain; mov.u64 %rd1, plain; }"},
    {trait::kNeedsThreadExit, "mbarrier.init.shared.b64 [tile], 1;", "st.shared.u32 [tile], 1;"},
    {trait::kNeedsThreadExit, "setmaxnreg.inc.sync.aligned.u32 64;", "bar.warp.sync -1;"},
    {trait::kNeedsThreadExit, "cp.async.bulk.commit_group;", "cp.async.commit_group;"},
    {trait::kNeedsThreadExit, "wgmma.fence.sync.aligned;", "fence.sc.gpu;"},
    {trait::kNeedsThreadExit, "_mma.warpgroup.m64n8k16.f32.bf16.bf16.f32 {%r1}, %rd1, %rd1;", "fence.sc.gpu;"},
    {trait::kNeedsThreadExit, "call exits;", "exit;"},
    {trait::kNeedsThreadExit, "alloca.u64 %rd1, 8;", "call grows;"},
    {trait::kNeedsThreadExit, "bar.sync 1, 64;", "bar.sync 1;"},
    {trait::kNeedsThreadExit, "bar.arrive 1, 64;", "barrier.sync 1;"},
    {trait::kNeedsThreadExit, "bar.red.or.pred %p1, 1, 64, %p2;", "bar.red.or.pred %p1, 1, %p2;"},
    {trait::kClusters, "barrier.cluster.arrive;", "barrier.cta.sync 0;"},
    {trait::kClusters, "mov.u32 %r1, %clusterid.x;", "mov.u32 %r1, %ctaid.x;"},
    {trait::kClusters, "ld.shared::cluster.u32 %r1, [%n];", "ld.shared::cta.u32 %r1, [%n];"},
    {trait::kSharedMemory, "ld.u32 %r1, [tile];", "{ .local .u32 tile; ld.u32 %r1, [tile]; }"},
    {trait::kSharedMemory, "mov.u32 %r1, %dynamic_smem_size;", "mov.u32 %r1, %ntid.x;"},
    {trait::kBarrier, "bar.sync 0;", "bar.warp.sync -1;"},
    {trait::kSeesWarp, "activemask.b32 %r1;", "bar.sync 0;"},
    {trait::kSeesWarp, "mov.u32 %r1, %laneid;", "mov.u32 %r1, %smid;"},
    {trait::kAsyncCopy, "cp.async.ca.shared.global [tile], [%ptr], 4;", "cp.async.bulk.commit_group;"},
    {trait::kVolatile, "st.volatile.u32 [%ptr], 1;", "st.u32 [%ptr], 1;"},
};

TEST(Facts, EachHoldsForItsCodeAndNotForANearMiss) {
  for (const Row& row : kRows) {
    EXPECT_TRUE(understood(row.code, kItems).has(row.trait)) << row.code;
    EXPECT_FALSE(understood(row.near_miss, kItems).has(row.trait)) << row.near_miss;
  }
}

TEST(Facts, NameWhatIsNotUnderstood) {
  EXPECT_EQ(facts_of("teleport.b32 %r1;").unknown_instruction, "teleport.b32");
  EXPECT_EQ(facts_of("clusterlaunchcontrol.try_cancel [%ptr];").unknown_instruction, "clusterlaunchcontrol.try_cancel");
  EXPECT_EQ(facts_of("bra nowhere;").unknown_instruction, "nowhere");
  EXPECT_EQ(facts_of("{ inner: ret; } bra inner;").unknown_instruction, "inner");
  EXPECT_EQ(facts_of("ld.u32 %r1, table[1];", ".global .u32 table[2];").unknown_instruction, "table");
  for (const std::string_view name : {"%ctaid", "%ntid", "%ctaid.w", "%gridid", "%total_smem_size", "%r9"}) {
    EXPECT_EQ(facts_of(concat("mov.b32 %r1, ", name, ";")).unknown_instruction, name);
  }
}

TEST(Facts, NameAMissingCallee) {
  EXPECT_EQ(understood("call absent;", ".extern .func absent();").unknown_callee, "absent");
  EXPECT_EQ(understood("call free, (%ptr);", kItems).unknown_callee, "");
  EXPECT_EQ(understood("call later;", ".func later(); .func later() { ret; }").unknown_callee, "");
}

TEST(Facts, ReadDirectivesAndTheAddressSize) {
  const Module module = module_of(".entry a() .reqnctapercluster 2 { ret; } .entry b() .blocksareclusters { ret; }");
  Analysis analysis(module);
  EXPECT_TRUE(analysis.facts_of(*analysis.find_kernel("a")).has(trait::kClusters));
  EXPECT_EQ(analysis.facts_of(*analysis.find_kernel("b")).unknown_instruction, ".blocksareclusters");

  const Module narrow = *parse(".version 6.0 .target sm_75 .entry a() { ret; }");
  EXPECT_NE(Analysis(narrow).facts_of(std::get<Function>(narrow.items[0])).unknown_instruction, "");
}

TEST(Facts, AlignParameters) {
  const Module module =
      module_of(".entry k(.param .u8 a, .param .u64 b, .param .u8 c, .param .align 16 .b8 d[3]) { ret; }");
  Analysis analysis(module);
  EXPECT_EQ(analysis.facts_of(*analysis.kernels().at(0)).parameter_bytes, 35U);
}

TEST(Facts, NumberRangesOfAnySizeAndStem) {
  EXPECT_TRUE(understood(R"(.reg .pred %huge<4000000000>; .reg .b32 %u32<3>;
    mov.u32 %u322, %t; setp.eq.u32 %huge3999999999, %u322, 0; @%huge3999999999 ret; bar.sync 0;)")
                  .divergent_exit);
}

template <class Symbol>
std::vector<std::string> names_of(const std::vector<const Symbol*>& symbols) {
  std::vector<std::string> names;
  names.reserve(symbols.size());
  for (const Symbol* symbol : symbols) names.push_back(symbol->name);
  return names;
}

TEST(CallGraph, ListsWhatEachKernelReaches) {
  const Module module = module_of(R"(
    .global .u32 used, unused;
    .func odd(); .func second_name();
    .func even() { call odd; ret; }
    .func odd() { red.global.add.u32 [used], 1; bar.sync 0; call even; ret; }
    .func idle() { st.global.u32 [unused], 1; ret; }
    .alias second_name, even;
    .entry a() { call odd; ret; }
    .entry b() { call second_name; ret; }
    .entry c() { ret; })");
  Analysis analysis(module);
  EXPECT_THAT(names_of(analysis.kernels()), ElementsAre("a", "b", "c"));
  EXPECT_EQ(analysis.find_kernel("odd"), nullptr);
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(names_of(analysis.facts_of(*analysis.find_kernel("a")).functions), ElementsAre("a", "odd", "even"));
    const KernelFacts facts = analysis.facts_of(*analysis.find_kernel("b"));
    EXPECT_THAT(names_of(facts.functions), ElementsAre("b", "second_name", "even", "odd"));
    EXPECT_THAT(names_of(facts.variables), ElementsAre("used"));
    EXPECT_TRUE(facts.has(trait::kBarrier));
    EXPECT_FALSE(analysis.facts_of(*analysis.find_kernel("c")).has(trait::kBarrier));
  }
}

TEST(CallGraph, APointerMayCallWhateverHasItsAddressTaken) {
  constexpr std::string_view kCall = "shape: .callprototype _ (); call %ptr, (), shape;";
  constexpr std::string_view kTarget = ".func target() { griddepcontrol.wait; ret; }";
  EXPECT_TRUE(understood(kCall, concat(kTarget, ".global .u64 table[1] = {target};")).has(trait::kDependentLaunch));
  EXPECT_FALSE(understood(kCall, kTarget).has(trait::kDependentLaunch));
}

TEST(CallGraph, ADeepChainNeedsNoDeepStack) {
  constexpr int kDepth = 30000;
  std::string items = ".func f0() { bar.sync 0; ret; }";
  for (int level = 1; level <= kDepth; ++level) items += concat(".func f", level, "() { call f", level - 1, "; ret; }");
  EXPECT_TRUE(understood(concat("setp.eq.u32 %p1, %t, 0; @%p1 call f", kDepth, ";"), items).divergent_exit);
}

}  // namespace
}  // namespace elastic::ptx::test
