// The assembler would refuse these kernels, but `elastic inspect` and `elastic rewrite` may be given one.

#include <gtest/gtest.h>

#include <set>

#include "rewrite/rewrite.h"
#include "rewrite/walk.h"
#include "tests/rewrite/subject.h"

namespace elastic::rewrite {
namespace {

TEST(MissingOperands, ALoadWithoutThemIsNotUnderstood) {
  Subject subject(".version 8.0\n.target sm_90\n.address_size 64\n.entry kernel() { ld.param.u64; ret; }");
  EXPECT_EQ(subject.facts().unknown_instruction, "ld.param.u64");
}

TEST(MissingOperands, EveryKindOfInstructionIsRewrittenOrRefused) {
  ptx::Module module = parsed(contents_of(COMPILED_DIR "/kernels.lineinfo.ptx"));
  std::set<std::string> seen;
  std::size_t refused = 0;
  const auto rewrite_all = [&] {
    ptx::Analysis analysis(module);
    for (const ptx::Function* kernel : analysis.kernels()) {
      const auto rewritten = rewrite(module, analysis.facts_of(*kernel), {});
      if (!rewritten) ++refused;
    }
  };
  for (auto& item : module.items) {
    auto* function = std::get_if<ptx::Function>(&item);
    if (function == nullptr) continue;
    for_each_instruction(*function, [&](ptx::Instruction& instruction) {
      if (!seen.insert(instruction.opcode).second) return;
      const std::vector<ptx::Operand> whole = instruction.operands;
      for (std::size_t kept = 0; kept < whole.size(); ++kept) {
        instruction.operands = {whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(kept)};
        rewrite_all();
      }
      instruction.operands = whole;
    });
  }
  EXPECT_GT(seen.size(), 20U);
  EXPECT_GT(refused, 0U);
}

}  // namespace
}  // namespace elastic::rewrite
