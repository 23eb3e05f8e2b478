// ptxas accepts every variant that the eligibility allows, without a warning.

#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "ptx/print.h"
#include "rewrite/eligibility.h"
#include "rewrite/rewrite.h"
#include "support/text.h"
#include "tests/rewrite/subject.h"

namespace elastic::rewrite {
namespace {

constexpr Variant kVariants[] = {
    {.mode = Mode::slice},
    {.mode = Mode::loop},
    {.mode = Mode::loop, .register_limit = 32},
    {.mode = Mode::loop, .resized_blocks = true},
};

/// What ptxas prints; empty if it is content.
std::string complaints_about(const ptx::Module& module, std::uint32_t architecture, std::string_view options) {
  const std::string path = concat(::testing::TempDir(), "elastic_assemble_", getpid());
  std::ofstream(path + ".ptx") << ptx::print(module);
  const int status = std::system(concat("'" PTXAS "' --suppress-stack-size-warning -arch=sm_", architecture, ' ',
                                        options, " '", path, ".ptx' -o '", path, ".cubin' >'", path, ".log' 2>&1")
                                     .c_str());
  const std::string log = contents_of(path + ".log");
  for (const char* suffix : {".ptx", ".cubin", ".log"}) std::remove((path + suffix).c_str());
  return status == 0 ? log : concat("status ", status, ": ", log);
}

struct Input {
  const char* name;
  const char* path;
  const char* options = "";
};

void PrintTo(const Input& input, std::ostream* out) { *out << input.name; }

class Assembles : public ::testing::TestWithParam<Input> {};

TEST_P(Assembles, InEveryAllowedVariant) {
  Subject subject(contents_of(GetParam().path));
  int assembled = 0;
  for (const ptx::Function* kernel : subject.analysis.kernels()) {
    const ptx::KernelFacts facts = subject.analysis.facts_of(*kernel);
    for (const Variant& variant : kVariants) {
      if (!refusal_of(judge(subject.module, facts), variant).empty()) continue;
      SCOPED_TRACE(concat(kernel->name, ", variant ", &variant - kVariants));
      const auto rewritten = rewrite(subject.module, facts, variant);
      ASSERT_TRUE(rewritten) << rewritten.error().message;
      for (const std::uint32_t architecture : std::set{subject.module.architecture(), 90U}) {
        EXPECT_EQ(complaints_about(rewritten->module, architecture, GetParam().options), "");
        ++assembled;
      }
    }
  }
  EXPECT_GT(assembled, 0);
}

const Input kInputs[] = {
    {"Extract", PASSES_DIR "/extract.ptx"},
    {"ModuleState", PASSES_DIR "/redirect_module_state.ptx"},
    {"LargeParameters", PASSES_DIR "/add_launch_record.ptx"},
    {"Ids", PASSES_DIR "/replace_ids.ptx"},
    {"Clusters", PASSES_DIR "/index_slice.ptx"},
    {"Exits", PASSES_DIR "/wrap_in_loop.ptx"},
    {"LaunchBounds", PASSES_DIR "/set_launch_bounds.ptx"},
    {"HazardsForTuring", COMPILED_DIR "/hazards.sm_75.ptx"},
    {"HazardsForHopper", COMPILED_DIR "/hazards.sm_90.ptx"},
    {"Optimised", COMPILED_DIR "/kernels.lineinfo.ptx"},
    {"Debug", COMPILED_DIR "/kernels.debug.ptx", "--opt-level=0"},
};
INSTANTIATE_TEST_SUITE_P(Rewrite, Assembles, ::testing::ValuesIn(kInputs), ::testing::PrintToStringParamName());

TEST(Compiled, KernelsKeepTheirModesHoweverTheyWereCompiled) {
  for (const char* path : {COMPILED_DIR "/kernels.lineinfo.ptx", COMPILED_DIR "/kernels.debug.ptx"}) {
    Subject subject(contents_of(path));
    for (const char* kernel : {"state", "library_calls", "dynamic_tile"}) {
      EXPECT_EQ(explain(judge(subject.module, subject.facts(kernel))), "") << kernel << " in " << path;
    }
    EXPECT_EQ(explain(judge(subject.module, subject.facts("recursion"))), "calls a recursive function") << path;
    EXPECT_EQ(judge(subject.module, subject.facts("asserts")).against_slice, Reason::asserts) << path;
  }
}

}  // namespace
}  // namespace elastic::rewrite
