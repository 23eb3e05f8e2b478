#include <gmock/gmock.h>

#include "ptx/print.h"
#include "tests/ptx/kernel_text.h"

namespace elastic::ptx::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kEverything = R"(
.file 1 "a // b.cu", 0, 0
.extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
.extern .shared .align 16 .b8 dynamic[];
.global .attribute(.managed) .align 4 .u32 managed = 7;
.global .u64 table[2][1+1] = {{generic(managed), 0}, /* gap */ {vprintf, generic(managed)+4}};
.global .samplerref sampler = { filter_mode = nearest };
.func target() .noreturn { trap; }
.func other() .noreturn;
.alias other, target;
.visible .entry k(.param .u64 .ptr .global .align 8 p, .param.align 8 .b8 blob[16]) .maxntid 64, 1, 1 .pragma "nounroll";
{
  .reg.b32 a, %r<4>; .reg .v2 .f32 v; .reg .pred p0, q;
  .loc 1 2 3, function_name $L__name+2, inlined_at 1 9 1
  { again: @!p0 bra again; } { again: ld .shared::cta .u32 a, [dynamic+-4]; }
  setp.lt.and.s32 p0|q, a, -1, !q;
  tex.2d.v4.f32.f32 {a, a, _, a}|q, [p, sampler, {v.x, v.y}];
  vmad.s32.s32.s32 a, -a.h0, a, a;
  mov.u64 a, table[1];
  shape: .callprototype (.param .b32 _) _ (.param .b64 _);
  ways: .branchtargets done, done;
  callees: .calltargets target;
  call (a), %r1, (a, 1), shape;
  call.uni target, ();
done: ret;
}
.section .debug_str { $L__name: .b8 107, 0 .b32 .debug_loc+4 }
)";

Instruction instruction_of(std::string_view text) { return std::get<Instruction>(parse_statements(text)->at(0)); }

std::string error_of(std::string_view text) {
  const Result<Module> module = parse(text);
  return module ? "" : module.error().message;
}

TEST(Parse, PrintsWhatParsesToTheSameTree) {
  const Module module = module_of(kEverything);
  const Result<Module> again = parse(print(module));
  ASSERT_TRUE(again) << again.error().message;
  EXPECT_TRUE(*again == module);
  EXPECT_EQ(module.items.size(), 11U);
}

TEST(Parse, ReadsTheHeader) {
  const Module module = *parse(".version 9.0 .target sm_120a, debug .address_size 64");
  EXPECT_EQ(module.version, 90U);
  EXPECT_EQ(module.architecture(), 120U);
  EXPECT_THAT(module.targets, ElementsAre("sm_120a", "debug"));
}

TEST(Parse, IgnoresCarriageReturnsAndTrailingNul) {
  const Result<Module> module = parse(concat(".version 8.5\r\n.target sm_90\r\n.address_size 64\r\n", '\0'));
  ASSERT_TRUE(module);
  EXPECT_TRUE(*module == module_of(""));
}

TEST(Parse, ReadsEveryStatementAlikeWithWindowsLineEnds) {
  std::string windows;
  for (const char c : std::string_view(kEverything)) windows += c == '\n' ? "\r\n" : concat(c);
  EXPECT_TRUE(module_of(windows) == module_of(kEverything));
}

TEST(Parse, DescribesVariables) {
  const Module module = module_of(kEverything);
  const auto& table = std::get<Variable>(module.items[4]);
  EXPECT_THAT(table.dimensions, ElementsAre(2, 2));
  EXPECT_EQ(table.bytes(), 32U);
  EXPECT_THAT(table.mentions, ElementsAre("managed", "vprintf", "managed"));
  EXPECT_EQ(std::get<Variable>(module.items[2]).bytes(), 0U);
  EXPECT_EQ(std::get<Variable>(module.items[3]).attributes, ".attribute(.managed)");
  EXPECT_TRUE(std::get<Variable>(module.items[5]).mentions.empty());
  EXPECT_EQ(std::get<Function>(module.items[9]).parameters[0].attributes, ".ptr .global .align 8");
}

TEST(Parse, DescribesInstructions) {
  const Instruction load = instruction_of("@!%p1 ld.shared::cta.v2.u32 {a, b}, [base+-4];");
  EXPECT_EQ(load.guard, "%p1");
  EXPECT_TRUE(load.guard_negated);
  EXPECT_EQ(load.operation(), "ld");
  EXPECT_TRUE(load.has(".shared"));
  EXPECT_FALSE(load.has(".u3"));
  EXPECT_EQ(load.operands[0].parts.size(), 2U);
  EXPECT_EQ(load.operands[1].parts[0].text, "base");
  EXPECT_EQ(load.operands[1].parts[0].offset, -4);
}

TEST(Parse, FoldsExpressionsAndKeepsNumbers) {
  const std::pair<std::string_view, std::string_view> cases[] = {{"0xFFU", "0xFFU"},
                                                                 {"-0f3F800000", "-0f3F800000"},
                                                                 {"1.5e-3", "1.5e-3"},
                                                                 {"WARP_SZ", "32"},
                                                                 {"1 + 2 * 3", "7"},
                                                                 {"((32 - 8) << 8) | 0x1f", "6175"},
                                                                 {"-8 >> 1", "-4"},
                                                                 {"010 + 0b11", "11"},
                                                                 {"1 < 2 ? 3 : 4", "3"},
                                                                 {"-1 < 1U", "0"},
                                                                 {"~0", "18446744073709551615U"},
                                                                 {"(.s64)~0", "-1"},
                                                                 {"7 % 4", "3"},
                                                                 {"1.0 / 2.0", "0d3FE0000000000000"}};
  for (const auto& [written, literal] : cases) {
    EXPECT_EQ(instruction_of(concat("mov.b64 a, ", written, ";")).operands[1].text, literal) << written;
  }
}

TEST(Parse, ErrorsNameTheLineAndTheCause) {
  EXPECT_EQ(error_of(concat(kHeader, ".entry k() {\n add.s32 a, b c;\n}")), "line 5: expected ';', found 'c'");
  EXPECT_EQ(error_of(concat(kHeader, "\n\x01")), "line 5: unexpected byte 1");
  EXPECT_EQ(error_of(concat(kHeader, ".global .u32 a[1/0];")), "line 4: a constant is divided by zero");
  EXPECT_THAT(error_of("int main() {}"), StartsWith("line 1: expected the .version"));
  EXPECT_THAT(error_of(concat(kHeader, ".global .u32 a[99999999999999999999];")), HasSubstr("at most 64 bits"));
  EXPECT_FALSE(parse_statements("ret; }"));
}

TEST(Parse, RefusesEveryTruncationInsideAFunction) {
  const std::string text = concat(kHeader, kEverything);
  for (std::size_t size = text.find(".entry k") + 1; size <= text.rfind("}\n.section"); ++size) {
    const std::string error = error_of(std::string_view(text).substr(0, size));
    EXPECT_THAT(error, StartsWith("line ")) << size;
    EXPECT_EQ(error.find('\n'), std::string::npos);
  }
  EXPECT_THAT(error_of(text.substr(0, text.find("done: ret"))), HasSubstr("truncated"));
}

TEST(Parse, LimitsNesting) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '{') + std::string(depth, '}'); };
  EXPECT_TRUE(parse_statements(nested(kMaxScopeDepth)));
  EXPECT_THAT(parse_statements(nested(kMaxScopeDepth + 1)).error().message, HasSubstr("more than 256 deep"));
  for (const char opener : {'(', '[', '{', '-', '~'}) {
    EXPECT_THAT(parse_statements("mov.b32 a, " + std::string(100000, opener)).error().message,
                HasSubstr("more than 32 deep"));
  }
}

}  // namespace
}  // namespace elastic::ptx::test
