#include "ptx/link.h"

#include <gmock/gmock.h>

#include "ptx/print.h"
#include "tests/ptx/kernel_text.h"

namespace elastic::ptx::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Module linked(std::string_view first, std::string_view second) { return *link({module_of(first), module_of(second)}); }

KernelFacts facts_in(const Module& module, std::string_view kernel) {
  Analysis analysis(module);
  return analysis.facts_of(*analysis.find_kernel(kernel));
}

TEST(Link, ResolvesDeclarationsAndPutsThemBeforeUses) {
  const Module module = linked(
      ".extern .func f(); .extern .global .u32 v; .global .u64 p = generic(v); .visible .entry k() { call f; ret; }",
      ".visible .global .u32 v = 7; .visible .func f() { st.global.u32 [v], 1; ret; }");
  const KernelFacts facts = facts_in(module, "k");
  EXPECT_EQ(facts.unknown_callee, "");
  EXPECT_EQ(facts.variables.at(0)->initializer, "7");

  const std::string text = print(module);
  EXPECT_THAT(text, Not(HasSubstr(".extern")));
  EXPECT_LT(text.find(".func f"), text.find("call f"));
  EXPECT_LT(text.find("v = 7"), text.find("generic(v)"));
}

TEST(Link, PrefersAStrongDefinitionAndRefusesTwo) {
  constexpr std::string_view kWeak = ".weak .func f() { ret; } .visible .entry k() { call f; ret; }";
  constexpr std::string_view kStrong = ".visible .func f() { bar.sync 0; ret; }";
  EXPECT_TRUE(facts_in(linked(kWeak, kStrong), "k").has(trait::kBarrier));
  EXPECT_EQ(facts_in(linked(kWeak, ".weak .func f() { ret; }"), "k").functions.size(), 2U);
  EXPECT_EQ(link({module_of(kStrong), module_of(kStrong)}).error().message, "'f' is defined twice");
}

TEST(Link, KeepsPrivateFunctionsAndStringsApart) {
  const Module module =
      linked(".global .b8 $str[1] = {1}; .func f() { ret; } .visible .entry a() { call f; prefetch.L1 [$str]; ret; }",
             ".global .b8 $str[1] = {2}; .func f() { bar.sync 0; ret; }"
             ".visible .entry b() { call f; prefetch.L1 [$str]; { .reg .b32 f; mov.b32 f, 0; } ret; }");
  EXPECT_FALSE(facts_in(module, "a").has(trait::kBarrier));
  const KernelFacts second = facts_in(module, "b");
  EXPECT_TRUE(second.has(trait::kBarrier));
  EXPECT_EQ(second.unknown_instruction, "");
  EXPECT_EQ(second.variables.at(0)->initializer, "{2}");
  EXPECT_THAT(second.variables.at(0)->name, StartsWith("$str"));
}

TEST(Link, RefusesKernelsWhoseStateHasAnAmbiguousName) {
  const Module module =
      linked(".global .u32 v; .visible .entry a() { st.global.u32 [v], 1; ret; } .visible .entry clean() { ret; }",
             ".visible .global .u32 v; .visible .entry b() { st.global.u32 [v], 1; ret; }");
  EXPECT_NE(facts_in(module, "a").unknown_instruction, "");
  EXPECT_NE(facts_in(module, "b").unknown_instruction, "");
  EXPECT_EQ(facts_in(module, "clean").unknown_instruction, "");
}

TEST(Link, KeepsTheStricterAlignmentOfDynamicSharedMemory) {
  const Module module = linked(".extern .shared .align 4 .b8 s[];", ".extern .shared .align 128 .b8 s[];");
  ASSERT_EQ(module.items.size(), 1U);
  EXPECT_EQ(std::get<Variable>(module.items[0]).alignment, 128U);
}

TEST(Link, HidesKernelsThatShareAName) {
  const Module module = linked(".entry k() { ret; }", ".entry k() { trap; }");
  EXPECT_EQ(Analysis(module).find_kernel("k"), nullptr);
}

TEST(Link, TakesTheNewestHeaderAndRemembersDebugBuilds) {
  const Module module =
      *link({*parse(".version 8.7 .target sm_80, debug .address_size 64 .file 1 \"a.cu\""), module_of("")});
  EXPECT_EQ(module.version, 87U);
  EXPECT_THAT(module.targets, testing::ElementsAre("sm_90", "debug"));
  EXPECT_TRUE(module.items.empty());
  EXPECT_FALSE(link({*parse(".version 8.5 .target sm_90"), module_of("")}));
  EXPECT_FALSE(link({}));
}

}  // namespace
}  // namespace elastic::ptx::test
