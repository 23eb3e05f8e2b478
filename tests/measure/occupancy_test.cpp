#include "measure/occupancy.h"

#include <gtest/gtest.h>

#include <utility>

namespace elastic::measure {
namespace {

const driver::Gpu kH100{.architecture = 90,
                        .sms = 132,
                        .threads_per_sm = 2048,
                        .registers_per_sm = 65536,
                        .shared_bytes_per_sm = 228 << 10,
                        .shared_bytes_per_block = 227 << 10,
                        .reserved_shared_bytes = 1024};

using Fit = std::pair<std::uint32_t, std::string_view>;

Fit fit_of(const driver::Footprint& footprint, const Demand& demand) {
  const Occupancy occupancy = occupancy_of(kH100, footprint, demand);
  return {occupancy.blocks_per_sm, occupancy.limited_by};
}

TEST(Occupancy, NamesTheResourceThatRunsOut) {
  EXPECT_EQ(fit_of({.registers = 32}, {256}), Fit(8, "threads"));
  EXPECT_EQ(fit_of({.registers = 33}, {256}), Fit(6, "registers"));
  EXPECT_EQ(fit_of({.registers = 16}, {32}), Fit(32, "blocks"));
  // Each block also takes the reserved kilobyte.
  EXPECT_EQ(fit_of({.registers = 32, .static_shared_bytes = 16 << 10}, {256, 40 << 10}), Fit(4, "shared_memory"));
  EXPECT_EQ(fit_of({.registers = 32, .static_shared_bytes = 16 << 10}, {256, 41 << 10}), Fit(3, "shared_memory"));
}

TEST(Occupancy, FollowsTheCarveOut) {
  EXPECT_EQ(fit_of({.registers = 32}, {256, 15 << 10, 25}), Fit(4, "shared_memory"));
}

TEST(Occupancy, IsZeroForABlockThatDoesNotFit) {
  EXPECT_EQ(fit_of({.registers = 65}, {1024}).first, 0);
  EXPECT_EQ(fit_of({.registers = 32}, {256, (227 << 10) + 1}).first, 0);
  EXPECT_EQ(fit_of({.registers = 32}, {0}).first, 0);
}

TEST(Occupancy, TheRegisterLimitIsTheLastThatKeepsTheBlocks) {
  EXPECT_EQ(register_limit_for(kH100, {.registers = 10}, {256}), 32);
  EXPECT_EQ(register_limit_for(kH100, {.registers = 33}, {256}), 40);
  EXPECT_EQ(register_limit_for(kH100, {.registers = 10}, {256, 200 << 10}), 255);
}

TEST(Occupancy, CountsWholeWarpsAndPrefersWhatCuptiSaw) {
  registry::Tally tally;
  record_occupancy(tally, report::Source::attributes, kH100, {.registers = 16}, {1});
  EXPECT_EQ(tally.occupancy->fraction, 0.5);
  record_occupancy(tally, report::Source::cupti, kH100, {.registers = 40, .static_shared_bytes = 100}, {256, 28});
  record_occupancy(tally, report::Source::attributes, kH100, {.registers = 16}, {1});
  EXPECT_EQ(tally.occupancy->source, report::Source::cupti);
  EXPECT_EQ(tally.occupancy->fraction, 0.75);
  EXPECT_EQ(tally.occupancy->shared_bytes, 128);
}

}  // namespace
}  // namespace elastic::measure
