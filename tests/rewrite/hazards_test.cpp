// The modes of every kernel in tests/gpu/hazards.cu.

#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "rewrite/eligibility.h"
#include "tests/rewrite/subject.h"

namespace elastic::rewrite {
namespace {

struct Modes {
  Reason against_loop = Reason::none;
  Reason against_slice = Reason::none;
};

// By a part of the name, since CUB's are mangled.
const std::map<std::string, Modes> kExpected = {
    {"add_one", {}},
    {"grid_3d", {}},
    {"shared_reuse", {}},
    {"ids_in_callee", {}},
    {"module_state", {}},
    {"read_total", {}},
    {"slow_affine", {}},
    {"EmptyKernel", {}},
    {"DeviceScanInitKernel", {}},
    {"return_before_barrier", {Reason::divergent_exit}},
    {"return_before_vote", {Reason::divergent_exit}},
    {"clusters", {Reason::clusters}},
    {"DeviceScanKernel", {Reason::may_wait, Reason::may_wait}},
    {"handmade_grid_barrier", {Reason::may_wait, Reason::may_wait}},
    {"cooperative", {Reason::cooperative, Reason::cooperative}},
    {"at_the_limits", {Reason::no_parameter_room, Reason::no_parameter_room}},
};

TEST(Hazards, EveryKernelGetsItsModes) {
  Subject subject(contents_of(COMPILED_DIR "/hazards.sm_90.ptx"));
  EXPECT_EQ(subject.analysis.kernels().size(), kExpected.size());
  for (const ptx::Function* kernel : subject.analysis.kernels()) {
    SCOPED_TRACE(kernel->name);
    const auto expected = std::ranges::find_if(
        kExpected, [&](const auto& row) { return kernel->name.find(row.first) != std::string::npos; });
    ASSERT_NE(expected, kExpected.end());
    const Eligibility eligibility = judge(subject.module, subject.analysis.facts_of(*kernel));
    EXPECT_EQ(message_of(eligibility.against_loop), message_of(expected->second.against_loop));
    EXPECT_EQ(message_of(eligibility.against_slice), message_of(expected->second.against_slice));
  }
}

}  // namespace
}  // namespace elastic::rewrite
