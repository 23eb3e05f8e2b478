#include "rewrite/eligibility.h"

#include <gmock/gmock.h>

#include "device/launch_record.h"
#include "support/text.h"
#include "tests/rewrite/subject.h"

namespace elastic::rewrite {
namespace {

using ::testing::HasSubstr;

/// A kernel, by the parts in which it differs from an empty one.
struct Kernel {
  std::string before;
  std::string parameters;
  std::string directives;
  std::string body;
  std::string target = "sm_90";
  int address_size = 64;

  std::string text() const {
    return concat(".version 9.0\n.target ", target, "\n.address_size ", address_size, '\n', before,
                  "\n.visible .entry kernel(", parameters, ")\n", directives,
                  "\n{ .reg .pred %p; .reg .b32 %r<4>; .reg .b64 %rd<4>;\n", body, "\nret; }");
  }
};

Eligibility eligibility_of(const Kernel& kernel) {
  Subject subject(kernel.text());
  return judge(subject.module, subject.facts());
}

struct Row {
  const char* name;
  Kernel kernel;
  Reason reason;
};

std::string name_of_row(const ::testing::TestParamInfo<Row>& row) { return row.param.name; }
void PrintTo(const Row& row, std::ostream* out) { *out << row.name; }

class NoMode : public ::testing::TestWithParam<Row> {};
class OnlySlices : public ::testing::TestWithParam<Row> {};
class KeepsItsBlockSize : public ::testing::TestWithParam<Row> {};

TEST_P(NoMode, AndRewritingSaysWhy) {
  Subject subject(GetParam().kernel.text());
  const Eligibility eligibility = judge(subject.module, subject.facts());
  EXPECT_EQ(message_of(eligibility.against_loop), message_of(GetParam().reason));
  EXPECT_EQ(message_of(eligibility.against_slice), message_of(GetParam().reason));
  EXPECT_FALSE(eligibility.resizable_blocks);
  for (const Mode mode : {Mode::loop, Mode::slice}) {
    const auto rewritten = rewrite(subject.module, subject.facts(), {.mode = mode});
    ASSERT_FALSE(rewritten);
    EXPECT_THAT(rewritten.error().message, HasSubstr(message_of(GetParam().reason)));
  }
}

const Row kNoMode[] = {
    {"LaunchesKernels",
     {.before = ".extern .func (.param .b32 r) cudaLaunchDeviceV2(.param .b64 a, .param .b64 b);",
      .body = "{ .param .b32 r; .param .b64 a; .param .b64 b; call (r), cudaLaunchDeviceV2, (a, b); }"},
     Reason::launches_kernels},
    {"Cooperative", {.body = "mov.u32 %r0, %envreg1; mov.u32 %r1, %envreg2;"}, Reason::cooperative},
    {"DependentLaunch", {.body = "griddepcontrol.wait;"}, Reason::dependent_launch},
    {"Nvshmem",
     {.before = ".extern .const .b8 nvshmemi_device_state_d[8];",
      .body = "ld.const.u32 %r0, [nvshmemi_device_state_d];"},
     Reason::communicates},
    {"Spins",
     {.before = ".global .u32 flag;",
      .body = "again: ld.volatile.global.u32 %r0, [flag]; setp.eq.u32 %p, %r0, 0; @%p bra again;"},
     Reason::may_wait},
    {"FunctionPointer",
     {.parameters = ".param .u64 f",
      .body = "ld.param.u64 %rd0, [f]; shape: .callprototype _ (); call %rd0, (), shape;"},
     Reason::function_pointer},
    {"FullParameters", {.parameters = ".param .b8 large[32764]"}, Reason::no_parameter_room},
    {"FullParametersBeforeVolta",
     {.parameters = ".param .b8 large[4096]", .target = "sm_52"},
     Reason::no_parameter_room},
    {"Asserts", {.before = ".extern .func __assertfail();", .body = "call __assertfail;"}, Reason::asserts},
    {"UnknownInstruction", {.body = "teleport.b32 %r0;"}, Reason::unknown_instruction},
    {"UnknownCallee", {.before = ".extern .func elsewhere();", .body = "call elsewhere;"}, Reason::unknown_callee},
    {"NarrowAddresses", {.address_size = 32}, Reason::unreadable_ptx},
    {"ReservedRegister", {.body = ".reg .b32 %elastic_cursor;"}, Reason::unreadable_ptx},
    {"ReservedLabel", {.body = "__elastic_block:"}, Reason::unreadable_ptx},
    {"BlocksAreClusters",
     {.directives = ".reqntid 32\n.reqnctapercluster 2\n.blocksareclusters"},
     Reason::unknown_instruction},
    {"NarrowAddressOfConstant", {.before = ".const .u32 c;", .body = "mov.u32 %r0, c;"}, Reason::unreachable_state},
    {"NarrowConstantLoad",
     {.before = ".const .u32 c;", .body = "mov.u64 %rd0, c; cvt.u32.u64 %r0, %rd0; ld.const.u32 %r1, [%r0];"},
     Reason::unreachable_state},
    {"ForeignConstantAddress",
     {.parameters = ".param .u64 p", .body = "ld.param.u64 %rd0, [p]; ld.const.u32 %r0, [%rd0];"},
     Reason::unreachable_state},
    {"AsksForConstantSpace", {.body = "isspacep.const %p, %rd0;"}, Reason::unreachable_state},
    {"IndexedVariable", {.before = ".global .u32 g[4];", .body = "mov.u64 %rd0, g[2];"}, Reason::unknown_instruction},
    {"WholeIdVector", {.body = "mov.v4.u32 {%r0, %r1, %r2, %r3}, %ctaid;"}, Reason::unknown_instruction},
    {"TextureReference", {.before = ".global .texref t;", .body = "mov.u64 %rd0, t;"}, Reason::unreachable_state},
    {"StateInsideFunction", {.body = ".global .u32 g; st.global.u32 [g], 1;"}, Reason::unreachable_state},
};
INSTANTIATE_TEST_SUITE_P(Eligibility, NoMode, ::testing::ValuesIn(kNoMode), name_of_row);

TEST_P(OnlySlices, AndRewritingAgrees) {
  Subject subject(GetParam().kernel.text());
  const Eligibility eligibility = judge(subject.module, subject.facts());
  EXPECT_EQ(message_of(eligibility.against_loop), message_of(GetParam().reason));
  EXPECT_THAT(explain(eligibility), HasSubstr(message_of(GetParam().reason)));
  EXPECT_FALSE(eligibility.resizable_blocks);
  EXPECT_FALSE(rewrite(subject.module, subject.facts(), {.mode = Mode::loop}));
  EXPECT_TRUE(rewrite(subject.module, subject.facts(), {.mode = Mode::slice}));
}

constexpr std::string_view kSomeThreadsReturn = "mov.u32 %r0, %tid.x; setp.gt.u32 %p, %r0, 4; @%p ret;";

const Row kOnlySlices[] = {
    {"ReturnBeforeBarrier", {.body = concat(kSomeThreadsReturn, "bar.sync 0;")}, Reason::divergent_exit},
    {"ReturnBeforeShuffle",
     {.body = concat(kSomeThreadsReturn, "shfl.sync.idx.b32 %r1, %r0, 0, 31, -1;")},
     Reason::divergent_exit},
    {"Clusters", {.directives = ".reqnctapercluster 2"}, Reason::clusters},
    {"Mbarrier", {.before = ".shared .b64 m;", .body = "mbarrier.init.shared.b64 [m], 1;"}, Reason::needs_thread_exit},
    {"Setmaxnreg", {.body = "setmaxnreg.dec.sync.aligned.u32 40;", .target = "sm_90a"}, Reason::needs_thread_exit},
    {"ReservedSharedMemory", {.body = "mov.u32 %r0, %reserved_smem_offset_1;"}, Reason::needs_thread_exit},
    {"ExitInCallee", {.before = ".func quit() { exit; }", .body = "call quit;"}, Reason::needs_thread_exit},
    {"Recursion",
     {.before = ".func again() { call again; } .func first() { call again; }", .body = "call first;"},
     Reason::recurses},
    {"SpillsToSharedMemory", {.body = R"(.pragma "enable_smem_spilling";)"}, Reason::spills_to_shared_memory},
    {"GroupsMeetAtAnyBarrier", {.body = "mov.u32 %r0, %ctaid.x; bar.sync %r0, 64;"}, Reason::needs_thread_exit},
};
INSTANTIATE_TEST_SUITE_P(Eligibility, OnlySlices, ::testing::ValuesIn(kOnlySlices), name_of_row);

TEST_P(KeepsItsBlockSize, ButLoops) {
  Subject subject(GetParam().kernel.text());
  EXPECT_FALSE(judge(subject.module, subject.facts()).resizable_blocks);
  EXPECT_TRUE(rewrite(subject.module, subject.facts(), {.mode = Mode::loop}));
  EXPECT_FALSE(rewrite(subject.module, subject.facts(), {.mode = Mode::loop, .resized_blocks = true}));
}

const Row kKeepsItsBlockSize[] = {
    {"SharedMemory", {.before = ".shared .u32 s;", .body = "st.shared.u32 [s], 1;"}},
    {"Barrier", {.body = "bar.sync 0;"}},
    {"RequiredBlockSize", {.directives = ".reqntid 128"}},
    {"Vote", {.body = "vote.sync.all.pred %p, %p, -1;"}},
    {"Volatile", {.body = "st.volatile.global.u32 [%rd0], 1;"}},
    {"TakesATicket", {.body = "atom.global.add.u32 %r0, [%rd0], 1; st.global.u32 [%rd1], %r0;"}},
    {"Fence", {.body = "membar.gl;"}},
    {"SmId", {.body = "mov.u32 %r0, %smid;"}},
    {"WholeBlockReturnsBeforeBarrier", {.body = "mov.u32 %r0, %ctaid.x; setp.gt.u32 %p, %r0, 4; @%p ret; bar.sync 0;"}},
};
INSTANTIATE_TEST_SUITE_P(Eligibility, KeepsItsBlockSize, ::testing::ValuesIn(kKeepsItsBlockSize), name_of_row);

TEST(Eligibility, APlainKernelTakesEverything) {
  const Eligibility eligibility = eligibility_of({.body = std::string(kSomeThreadsReturn)});
  EXPECT_TRUE(eligibility.allows(Mode::loop));
  EXPECT_TRUE(eligibility.allows(Mode::slice));
  EXPECT_TRUE(eligibility.resizable_blocks);
  EXPECT_EQ(explain(eligibility), "");
}

TEST(Eligibility, AnAtomicShowsHowManyBlocksAreResidentOnlyByItsResult) {
  const std::string add = "atom.global.add.u32 %r0, [%rd0], 1;";
  EXPECT_FALSE(eligibility_of({.body = add}).counts_resident_blocks);
  EXPECT_TRUE(eligibility_of({.body = add + "st.global.u32 [%rd1], %r0;"}).counts_resident_blocks);
}

TEST(Eligibility, TheRecordMayFillTheParametersExactly) {
  constexpr std::size_t kMost = (32764 - sizeof(device::LaunchRecord)) / 8 * 8;
  EXPECT_TRUE(eligibility_of({.parameters = concat(".param .b8 large[", kMost, ']')}).allows(Mode::loop));
  EXPECT_FALSE(eligibility_of({.parameters = concat(".param .b8 large[", kMost + 1, ']')}).allows(Mode::loop));
}

TEST(Eligibility, OnlyHopperPtxSlicesClusters) {
  EXPECT_TRUE(eligibility_of({.target = "sm_90"}).slices_clusters);
  EXPECT_FALSE(eligibility_of({.target = "sm_89"}).slices_clusters);
}

TEST(Eligibility, ARegisterThatHidesAVariableIsNotItsAddress) {
  const Kernel kernel{.before = ".const .u32 c1;",
                      .body = "ld.const.u32 %r0, [c1]; { .reg .b32 c<2>; mov.u32 c1, 1; }"};
  EXPECT_EQ(explain(eligibility_of(kernel)), "");
}

TEST(Eligibility, TheExplanationNamesTheInstruction) {
  EXPECT_THAT(explain(eligibility_of({.body = "teleport.b32 %r0;"})), HasSubstr("teleport"));
}

TEST(Eligibility, OnlyLoopsAndSlicesAreRewritten) {
  const Eligibility eligibility = eligibility_of({});
  EXPECT_NE(refusal_of(eligibility, {.mode = Mode::native}), "");
  EXPECT_NE(refusal_of(eligibility, {.mode = Mode::partition}), "");
  EXPECT_NE(refusal_of(eligibility, {.mode = Mode::slice, .resized_blocks = true}), "");
}

}  // namespace
}  // namespace elastic::rewrite
