#include <gmock/gmock.h>

#include "prepare/backends/ptx.h"
#include "support/text.h"

namespace elastic::prepare {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

image::Unit unit_with(std::string_view code, std::string options = "", std::string_view target = "sm_90") {
  const std::string text = concat(".version 8.0\n.target ", target, "\n.address_size 64\n", code);
  return {
      {{.is_ptx = true, .architecture = 90, .full_size = text.size(), .payload = text, .options = std::move(options)}}};
}

constexpr std::string_view kCounter = ".global .u32 n; .visible .entry count() { red.global.add.u32 [n], 1; ret; }";
constexpr std::string_view kCaller = ".extern .func callee(); .visible .entry caller() { call callee; ret; }";
constexpr std::string_view kCallee = ".visible .func callee() { .reg .b32 %r; mov.u32 %r, %ctaid.x; ret; }";

TEST(PtxBackend, GivesTextOptionsAndVariables) {
  PtxBackend backend({unit_with(kCounter, "--fmad false")}, 90);
  EXPECT_THAT(backend.kernels(), ElementsAre("count"));
  const auto text = backend.rewrite("count", {});
  ASSERT_TRUE(text) << text.error().message;
  EXPECT_THAT(text->ptx, HasSubstr(".entry count"));
  EXPECT_THAT(text->options, ElementsAre("--fmad=false"));
  EXPECT_THAT(text->variables, ElementsAre("n"));
}

TEST(PtxBackend, ALiteralWhoseAddressEscapesStaysTheOriginals) {
  const auto variables_with = [](std::string_view use) {
    const std::string code = concat(".global .b8 __func__[2] = {65, 0}; .entry named() { .reg .b64 %a, %b, %c;",
                                    "mov.u64 %a, __func__; cvta.global.u64 %b, %a;", use, "ret; }");
    return PtxBackend({unit_with(code)}, 90).rewrite("named", {})->variables;
  };
  EXPECT_THAT(variables_with("ld.u8 %c, [%b];"), IsEmpty());
  EXPECT_THAT(variables_with("st.u64 [%c], %b;"), ElementsAre("__func__"));
}

TEST(PtxBackend, CountsInstructionsForEachByte) {
  PtxBackend backend({unit_with(R"(.entry fill(.param .u64 out) {
    .reg .b64 %start, %address;
    .reg .b32 %thread;
    ld.param.u64 %start, [out];
    mov.u32 %thread, %tid.x;
    mad.wide.u32 %address, %thread, 4, %start;
    st.global.u32 [%address], %thread;
    ret;
  })")},
                     90);
  const predict::Launch launch{{1000, 1, 1}, {256, 1, 1}};
  // A warp stores 128 bytes with two to five instructions, as those that cost nothing are left out.
  EXPECT_NEAR(128 * backend.intensity_of("fill", launch), 3.5, 1.51);
  EXPECT_EQ(backend.intensity_of("other", launch), 0);
}

TEST(PtxBackend, DebugCodeStaysUnoptimisedWhateverWasRecorded) {
  PtxBackend backend({unit_with(kCounter, "-O3", "sm_90, debug")}, 90);
  EXPECT_THAT(backend.rewrite("count", {})->options, ElementsAre("--opt-level=0"));
}

TEST(PtxBackend, AKernelWithoutPtxIsClosed) {
  EXPECT_EQ(PtxBackend({unit_with(kCounter)}, 90).analyse("other").against_loop, Reason::no_ptx);
  PtxBackend too_new({unit_with(kCounter)}, 75);
  EXPECT_THAT(too_new.kernels(), IsEmpty());
  EXPECT_EQ(too_new.analyse("count").against_slice, Reason::no_ptx);
  EXPECT_FALSE(too_new.rewrite("count", {}));
}

TEST(PtxBackend, UnreadablePtxNamesTheLine) {
  const rewrite::Eligibility eligibility = PtxBackend({unit_with(".entry broken( {")}, 90).analyse("broken");
  EXPECT_EQ(eligibility.against_loop, Reason::unreadable_ptx);
  EXPECT_THAT(eligibility.detail, HasSubstr("line 4"));
}

TEST(PtxBackend, LinkedUnitsAreJoined) {
  PtxBackend backend({.linked = {unit_with(kCaller), unit_with(kCallee)}}, 90);
  const auto text = backend.rewrite("caller", {});
  ASSERT_TRUE(text) << text.error().message;
  EXPECT_THAT(text->ptx, HasSubstr("call callee, (%elastic_ctaid_x)"));
}

TEST(PtxBackend, LinkedUnitsMustRoundAlike) {
  PtxBackend backend({.linked = {unit_with(kCaller), unit_with(kCallee, "--fmad false")}}, 90);
  EXPECT_THAT(rewrite::explain(backend.analyse("caller")), HasSubstr("different options"));
}

}  // namespace
}  // namespace elastic::prepare
