// Each pass turns passes/NAME.ptx into passes/NAME.expected.ptx. With UPDATE_EXPECTED=1 the test writes that file.

#include "rewrite/passes.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <functional>

#include "ptx/print.h"
#include "tests/rewrite/subject.h"

namespace elastic::rewrite {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

using Pass = std::function<void(ptx::Module&, const ptx::KernelFacts&)>;

constexpr Variant kLoop{.mode = Mode::loop};
constexpr Variant kSlice{.mode = Mode::slice};
constexpr Variant kResized{.mode = Mode::loop, .resized_blocks = true};

std::string after(const std::string& input, const Pass& pass) {
  Subject subject(contents_of(PASSES_DIR "/" + input + ".ptx"));
  ptx::Module module = subject.module;
  pass(module, subject.facts());
  return ptx::print(module);
}

void expect_pass(const std::string& name, const Pass& pass) {
  const std::string actual = after(name, pass);
  const std::string expected = PASSES_DIR "/" + name + ".expected.ptx";
  if (std::getenv("UPDATE_EXPECTED") != nullptr) std::ofstream(expected) << actual;
  EXPECT_EQ(actual, ptx::print(parsed(contents_of(expected))));
}

TEST(Pass, Extract) {
  expect_pass("extract", [](auto& module, auto& facts) { module = extract(module, facts); });
}

TEST(Pass, RedirectModuleState) {
  expect_pass("redirect_module_state", [](auto& module, auto&) {
    EXPECT_THAT(redirect_module_state(module), ElementsAre("counts", "managed", "weights", "__const_pointer"));
  });
}

TEST(Pass, AKernelWithoutStateGetsNoAddressTable) {
  const auto pass = [](auto& module, auto&) { EXPECT_THAT(redirect_module_state(module), IsEmpty()); };
  EXPECT_THAT(after("replace_ids", pass), Not(HasSubstr(kAddressTable)));
}

TEST(Pass, CopiedConstantsStayConstantAndLoseTheirValues) {
  Subject subject(R"(.version 7.8 .target sm_75 .address_size 64
    .const .u32 step = 7;
    .global .u32 total;
    .entry kernel() { .reg .b32 %r; ld.const.u32 %r, [step]; st.global.u32 [total], %r; })");
  const auto rewritten = rewrite(subject.module, subject.facts(), {.copied_constants = true});
  ASSERT_TRUE(rewritten);
  EXPECT_THAT(rewritten->variables, ElementsAre("step", "total"));
  const std::string text = ptx::print(rewritten->module);
  EXPECT_THAT(text, HasSubstr(".visible .const .u32 step;"));
  EXPECT_THAT(text, HasSubstr("ld.const.u32 %r, [step]"));
  EXPECT_THAT(text, Not(HasSubstr("total")));
}

TEST(Pass, ConstantsWhoseAddressesMayEscapeAreNotCopied) {
  for (const char* input : {"redirect_module_state", "replace_ids"}) {
    Subject subject(contents_of(std::string(PASSES_DIR "/") + input + ".ptx"));
    EXPECT_FALSE(rewrite(subject.module, subject.facts(), {.copied_constants = true})) << input;
  }
}

TEST(Pass, AddLaunchRecord) { expect_pass("add_launch_record", add_launch_record); }

TEST(Pass, FewParametersKeepTheVersion) {
  EXPECT_THAT(after("wrap_in_loop", add_launch_record), HasSubstr(".version 7.8"));
}

TEST(Pass, ReplaceIds) {
  expect_pass("replace_ids", [](auto& module, auto&) { replace_ids(module, kLoop); });
}

TEST(Pass, OnlyResizedBlocksReplaceThreadIds) {
  const std::string text = after("replace_ids", [](auto& module, auto&) { replace_ids(module, kResized); });
  EXPECT_THAT(text, HasSubstr("%elastic_tid_x"));
  EXPECT_THAT(text, Not(HasSubstr("%tid")));
}

TEST(Pass, SlicesKeepTheirDynamicSharedSize) {
  EXPECT_THAT(after("replace_ids", [](auto& module, auto&) { replace_ids(module, kSlice); }),
              HasSubstr("%dynamic_smem_size"));
}

TEST(Pass, ComputeIds) {
  expect_pass("compute_ids", [](auto& module, auto&) { compute_ids(module, kResized); });
}

TEST(Pass, IndexSlice) {
  expect_pass("index_slice", [](auto& module, auto&) {
    replace_ids(module, kSlice);
    compute_ids(module, kSlice);
    index_slice(module);
  });
}

TEST(Pass, WrapInLoop) {
  expect_pass("wrap_in_loop", [](auto& module, auto& facts) { wrap_in_loop(module, facts, kLoop); });
}

TEST(Pass, IndependentBlocksAreSeparatedByAWarpBarrier) {
  const std::string text = after("compute_ids", [](auto& module, auto& facts) { wrap_in_loop(module, facts, kLoop); });
  EXPECT_THAT(text, HasSubstr("bar.warp.sync"));
  EXPECT_THAT(text, Not(HasSubstr("cp.async")));
}

TEST(Pass, SetLaunchBounds) {
  expect_pass("set_launch_bounds", [](auto& module, auto&) { set_launch_bounds(module, {.register_limit = 40}); });
}

TEST(Pass, ResizedBlocksLoseTheRequiredSize) {
  const std::string text = after("set_launch_bounds", [](auto& module, auto&) { set_launch_bounds(module, kResized); });
  EXPECT_THAT(text, Not(HasSubstr(".reqntid")));
  EXPECT_THAT(text, HasSubstr(".maxnreg 96"));
}

}  // namespace
}  // namespace elastic::rewrite
