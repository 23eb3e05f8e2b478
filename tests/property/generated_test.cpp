// Whatever the verdict allows for a generated kernel matches the original. ELASTIC_TEST_SEEDS asks for more kernels.

#include <gtest/gtest.h>

#include <cstdio>
#include <map>

#include "ptx/print.h"
#include "support/text.h"
#include "tests/property/generator.h"
#include "tests/property/trial.h"

namespace elastic::property {
namespace {

constexpr std::uint32_t kUsualSeeds = 300;

Case case_for(std::uint64_t seed) { return generate(seed, seed % 2 == 0 ? 90 : 75); }

std::string context_of(std::uint64_t seed, const Case& logical) {
  return concat("seed ", seed, ", grid ", describe(logical.grid), " of ", describe(logical.block), '\n', logical.ptx);
}

TEST(Generated, KernelsAreFreeOfRaces) {
  for (std::uint64_t seed = 0; seed < seed_count(kUsualSeeds) / 3; ++seed) {
    const Case logical = case_for(seed);
    const Subject subject(logical.ptx);
    Trial first(subject, logical);
    Trial second(subject, logical);
    ASSERT_EQ(first.run({first.original_launch()}, interpreter::hostile_schedule(seed)), "")
        << context_of(seed, logical);
    ASSERT_EQ(second.run({second.original_launch()}, interpreter::hostile_schedule(seed + 1)), "")
        << context_of(seed, logical);
    ASSERT_EQ(second.differences_from(first), "") << context_of(seed, logical);
  }
}

TEST(Generated, EveryAllowedVariantMatchesTheOriginal) {
  for (std::uint64_t seed = 0; seed < seed_count(kUsualSeeds); ++seed) {
    const Case logical = case_for(seed);
    const Subject subject(logical.ptx);
    Trial reference(subject, logical);
    ASSERT_EQ(reference.run({reference.original_launch()}, {seed, interpreter::Order::bursts}), "")
        << context_of(seed, logical);
    for (const rewrite::Variant& variant : subject.variants(logical.block)) {
      ASSERT_EQ(compare_variant(subject, logical, reference, variant, seed), "") << context_of(seed, logical);
    }
  }
}

TEST(Generated, LoopModeIsAllowedOnlyWhereWarpsReturnWhole) {
  const std::uint32_t seeds = 5 * seed_count(kUsualSeeds);
  std::uint32_t allowed = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const Case logical = generate_guarded_vote(seed);
    const Subject subject(logical.ptx);
    if (subject.variants(logical.block).at(0) != kLoop) continue;
    ++allowed;
    Trial reference(subject, logical);
    ASSERT_EQ(reference.run({reference.original_launch()}, {}), "") << context_of(seed, logical);
    ASSERT_EQ(compare_variant(subject, logical, reference, kLoop, seed), "") << context_of(seed, logical);
  }
  EXPECT_GT(allowed, seeds / 20);
  EXPECT_LT(allowed, seeds - seeds / 20);
}

TEST(Generated, TheSeedsCoverEachVerdict) {
  std::map<Reason, std::uint32_t> against_loop;
  std::uint32_t resizable = 0;
  std::uint32_t loops_with_cooperation = 0;
  for (std::uint64_t seed = 0; seed < kUsualSeeds; ++seed) {
    const rewrite::Eligibility eligibility = Subject(case_for(seed).ptx).eligibility();
    ++against_loop[eligibility.against_loop];
    if (eligibility.allows(Mode::loop)) ++(eligibility.resizable_blocks ? resizable : loops_with_cooperation);
    // A loop may count by what an atomic returned, which looks like waiting.
    EXPECT_TRUE(eligibility.allows(Mode::slice) || eligibility.against_slice == Reason::may_wait)
        << "seed " << seed << ": " << rewrite::explain(eligibility);
  }
  EXPECT_GE(resizable, kUsualSeeds / 15);
  EXPECT_GE(loops_with_cooperation, kUsualSeeds / 5);
  EXPECT_GE(against_loop[Reason::divergent_exit], kUsualSeeds / 20);
  EXPECT_GE(against_loop[Reason::needs_thread_exit], 1U);
  EXPECT_LE(against_loop[Reason::may_wait], kUsualSeeds / 5);
}

TEST(Generated, LoopModeWouldBreakKernelsWithDivergentExits) {
  std::uint32_t refused = 0;
  std::uint32_t broken = 0;
  for (std::uint64_t seed = 0; seed < kUsualSeeds; ++seed) {
    const Case logical = case_for(seed);
    Subject subject(logical.ptx);
    if (subject.eligibility().against_loop != Reason::divergent_exit) continue;
    Trial reference(subject, logical);
    ASSERT_EQ(reference.run({reference.original_launch()}, {seed, interpreter::Order::bursts}), "");
    subject.overlook_divergent_exit();
    ++refused;
    if (!compare_variant(subject, logical, reference, kLoop, seed).empty()) ++broken;
  }
  EXPECT_GT(broken, refused / 5) << "of " << refused;
}

bool assembles(const std::string& ptx, std::uint32_t architecture) {
  const std::string command = concat("'" ELASTIC_PTXAS "' -O0 -w -o /dev/null -arch=sm_", architecture, " -");
  FILE* assembler = popen(command.c_str(), "w");
  if (!assembler) return false;
  const bool written = std::fwrite(ptx.data(), 1, ptx.size(), assembler) == ptx.size();
  return pclose(assembler) == 0 && written;
}

TEST(Generated, TheAssemblerAcceptsOriginalsAndRewrites) {
  for (std::uint64_t seed = 0; seed < seed_count(kUsualSeeds) / 20; ++seed) {
    const Case logical = case_for(seed);
    const Subject subject(logical.ptx);
    const std::uint32_t architecture = subject.module().architecture();
    ASSERT_TRUE(assembles(logical.ptx, architecture)) << context_of(seed, logical);
    for (const rewrite::Variant& variant : subject.variants(logical.block)) {
      const std::string text = ptx::print(subject.rewrite(variant).module);
      ASSERT_TRUE(assembles(text, architecture)) << "seed " << seed << ", " << describe(variant) << '\n' << text;
    }
  }
}

}  // namespace
}  // namespace elastic::property
