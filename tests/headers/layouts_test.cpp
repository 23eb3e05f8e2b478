// Users' compiled kernels hold these numbers. A change to any of them breaks those programs.

#include <gtest/gtest.h>
#include <elastic/detail/layouts.hpp>

#include <cstddef>

#include "device/job.h"
#include "device/launch_record.h"
#include "device/share_table.h"

#define EXPECT_PINNED(number, in_header, in_library) \
  EXPECT_EQ(in_header, std::size_t{number});         \
  EXPECT_EQ(in_library, std::size_t{number})
#define EXPECT_RENAMED_FIELD(number, ours, theirs)                                               \
  EXPECT_PINNED(number, offsetof(detail::Record, ours), offsetof(device::LaunchRecord, theirs)); \
  EXPECT_EQ(sizeof(detail::Record{}.ours), sizeof(device::LaunchRecord{}.theirs))
#define EXPECT_FIELD(number, name) EXPECT_RENAMED_FIELD(number, name, name)

namespace elastic {
namespace {

TEST(StableLayouts, Record) {
  EXPECT_FIELD(0, grid_x_reciprocal);
  EXPECT_FIELD(8, grid_y_reciprocal);
  EXPECT_RENAMED_FIELD(16, grid_x, grid.x);
  EXPECT_RENAMED_FIELD(20, grid_y, grid.y);
  EXPECT_RENAMED_FIELD(24, grid_z, grid.z);
  EXPECT_FIELD(28, first_column);
  EXPECT_FIELD(32, first_row);
  EXPECT_FIELD(36, count);
  EXPECT_FIELD(40, job);
  EXPECT_FIELD(48, shares);
  EXPECT_FIELD(56, occupancy);
  EXPECT_FIELD(60, units);
  EXPECT_FIELD(64, seeded);
  EXPECT_FIELD(68, max_ticket);
  EXPECT_FIELD(72, ticket_cycles);
  EXPECT_FIELD(76, tail_shift);
  EXPECT_FIELD(88, serial);
  EXPECT_FIELD(92, helps);
  EXPECT_PINNED(96, sizeof(detail::Record), device::kPublicRecordBytes);
  EXPECT_PINNED(8, alignof(detail::Record), alignof(device::LaunchRecord));
}

TEST(StableLayouts, Job) {
  EXPECT_PINNED(0, detail::kJobClaimed, offsetof(device::Job, claimed));
  EXPECT_PINNED(128, detail::kJobRetired, offsetof(device::Job, retired));
  EXPECT_PINNED(256, detail::kJobLeft, offsetof(device::Job, left));
  EXPECT_PINNED(384, detail::kJobOpen, offsetof(device::Job, open));
  EXPECT_PINNED(388, detail::kJobHelpers, offsetof(device::Job, helpers));
  EXPECT_PINNED(512, detail::kJobSeated, offsetof(device::Job, seated));
  EXPECT_PINNED(1024, detail::kSmIds * 4, sizeof(device::Job::seated));
}

TEST(StableLayouts, ShareTable) {
  EXPECT_PINNED(0, detail::kTableShare, offsetof(device::ShareTable, share));
  EXPECT_PINNED(1024, detail::kTableFewestWorkers, offsetof(device::ShareTable, fewest_workers));
  EXPECT_PINNED(8, detail::kShareBits, device::kShareBits);
}

}  // namespace
}  // namespace elastic
