#include <gtest/gtest.h>

#include <random>

#include "device/job.h"
#include "device/launch_record.h"
#include "device/share_table.h"

namespace elastic::device {
namespace {

/// As a rewritten kernel divides.
std::uint32_t quotient(std::uint32_t n, std::uint64_t reciprocal) {
  return static_cast<std::uint32_t>((static_cast<unsigned __int128>(n) + 1) * reciprocal >> 64);
}

TEST(Reciprocal, DividesExactlyAroundEveryMultiple) {
  std::mt19937 random(1);
  std::vector<std::uint32_t> divisors = {1, 2, 3, 7, 65535, 65536, 0x7FFFFFFF};
  for (int i = 0; i < 1000; ++i) divisors.push_back((random() >> (1 + i % 31)) + 1);
  for (const std::uint32_t divisor : divisors) {
    const std::uint32_t last_multiple = 0xFFFFFFFE / divisor * divisor;
    for (const std::uint32_t n : {0U, divisor - 1, divisor, last_multiple - 1, last_multiple, 0xFFFFFFFEU}) {
      ASSERT_EQ(quotient(n, reciprocal_of(divisor)), n / divisor) << n << " / " << divisor;
    }
  }
}

TEST(LaunchRecord, GivesEachBlockOfAWindowItsIds) {
  for (const Extent grid : {Extent{7, 5, 30}, Extent{1, 1, 999}, Extent{0x7FFFFFFF, 65535, 65535}}) {
    const Window window{grid, grid.size() - 500, 500};
    const LaunchRecord record = slice_record(window);
    ASSERT_EQ(record.count, 500U);
    for (std::uint32_t i = 0; i < record.count; ++i) {
      const std::uint32_t n = record.first_column + i;
      const std::uint32_t row = record.first_row + quotient(n, record.grid_x_reciprocal);
      const std::uint64_t z = quotient(row, record.grid_y_reciprocal);
      ASSERT_EQ((z * grid.y + row % grid.y) * grid.x + n % grid.x, window.first + i);
    }
  }
}

TEST(LaunchRecord, SeedsWorkersOnlyIfNoneIsSurplus) {
  const Window window{{100}, 0, 100};
  EXPECT_EQ(loop_record(window, {.launched = 8, .expected = 8}).seeded, 8U);
  EXPECT_EQ(loop_record(window, {.launched = 9, .expected = 8}).seeded, 0U);
  EXPECT_EQ(loop_record(window, {.launched = 500, .expected = 500}).seeded, 100U);
}

TEST(LaunchRecord, ResizedUnitsCoverEveryBlock) {
  const LaunchRecord record = loop_record({{10}, 0, 10}, {.block = {8, 4, 1}, .resized_threads = 128});
  EXPECT_EQ(record.unit_blocks, 4U);
  EXPECT_EQ(record.units, 3U);
  EXPECT_EQ(record.block_threads, 32U);
  EXPECT_EQ(blocks_per_unit({256}, 64), 1U);
  EXPECT_EQ(blocks_per_unit({256}, 0), 1U);
}

TEST(LaunchRecord, ControlWordsAreAlignedAndPastTheProgramsSharedMemory) {
  for (const std::uint32_t bytes : {0U, 1U, 16U, 1001U, 49152U}) {
    const LaunchRecord record = loop_record({{1}, 0, 1}, {.dynamic_shared_bytes = bytes});
    EXPECT_EQ(record.control_offset % 16, 0U);
    EXPECT_GE(record.control_offset, bytes);
    EXPECT_LE(record.control_offset + kControlBytes, loop_shared_bytes(bytes));
  }
}

TEST(ShareTable, AnyShareSeatsAWorker) {
  EXPECT_EQ(seats_for(0, 8), 0U);
  EXPECT_EQ(seats_for(1, 8), 1U);
  EXPECT_EQ(seats_for(kWholeSm / 2, 8), 4U);
  EXPECT_EQ(seats_for(kWholeSm, 8), 8U);
}

TEST(ShareTable, TwoSetsOfSmsCoverEveryIdOnce) {
  const ShareTable low = make_table({0, 40, kWholeSm}, 132);
  const ShareTable high = make_table({40, 92, kWholeSm}, 132);
  for (std::uint32_t id = 0; id < kSmIds; ++id) EXPECT_EQ(low.share[id] + high.share[id], kWholeSm) << id;
  EXPECT_EQ(low.fewest_workers[4], 80U);
  EXPECT_EQ(high.fewest_workers[4], 184U);
}

}  // namespace
}  // namespace elastic::device
