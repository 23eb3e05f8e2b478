// A launch runs exactly the blocks of its window, with their true ids, wherever in the grid the window lies.

#include <gtest/gtest.h>

#include "support/text.h"
#include "tests/property/trial.h"

namespace elastic::property {
namespace {

constexpr std::size_t kWordsPerBlock = 6;
constexpr device::Extent kLargestGrid{0x7fffffff, 65535, 65535};

// Adds the block's ids and the grid's size to the entry for its distance from block `number`.
constexpr std::string_view kBody = R"(
  .reg .b64 %place, %wide;
  .reg .b32 %x, %y, %z, %nx, %ny, %nz;
  mov.u32 %x, %ctaid.x; mov.u32 %y, %ctaid.y; mov.u32 %z, %ctaid.z;
  mov.u32 %nx, %nctaid.x; mov.u32 %ny, %nctaid.y; mov.u32 %nz, %nctaid.z;
  mad.lo.u32 %a, %z, %ny, %y; cvt.u64.u32 %wide, %x; mad.wide.u32 %place, %a, %nx, %wide;
  sub.u64 %place, %place, %number; mad.lo.u64 %address, %place, 24, %out;
  setp.ne.u32 %p, %thread, 1; @%p ret;
  red.global.add.u32 [%address], %x; red.global.add.u32 [%address+4], %y; red.global.add.u32 [%address+8], %z;
  red.global.add.u32 [%address+12], %nx; red.global.add.u32 [%address+16], %ny; red.global.add.u32 [%address+20], %nz;
)";

std::vector<std::uint32_t> ids_in(const device::Window& window) {
  const device::Extent grid = window.grid;
  std::vector<std::uint32_t> ids;
  for (std::uint64_t block = window.first; block < window.first + window.count; ++block) {
    ids.insert(ids.end(),
               {static_cast<std::uint32_t>(block % grid.x), static_cast<std::uint32_t>(block / grid.x % grid.y),
                static_cast<std::uint32_t>(block / grid.x / grid.y), grid.x, grid.y, grid.z});
  }
  return ids;
}

void check(const device::Window& window) {
  Random random(window.first);
  // From sm_90 on, slices count in clusters.
  for (const std::uint32_t architecture : {75, 90}) {
    const Case logical{module_text("", kBody, architecture), window.grid, {3}, 0, window.first};
    const Subject subject(logical.ptx);
    for (const rewrite::Variant& variant : {kLoop, kResizedLoop, kSlice}) {
      Trial trial(subject, logical, window.count * kWordsPerBlock);
      const device::Workers own = trial.workers(1);
      const PhysicalLaunch launch = random_launch(random, logical, window, variant, {own.job, own.shares, 6, 40});
      SCOPED_TRACE(concat(describe(variant), ' ', describe(launch)));
      ASSERT_EQ(trial.run({trial.launch_of(trial.load(variant), launch)}, interpreter::hostile_schedule(random.next())),
                "");
      EXPECT_EQ(trial.output(), ids_in(window));
    }
  }
}

TEST(Windows, StartAndEndInTheMiddleOfARow) { check({{7, 3, 4}, 17, 30}); }
TEST(Windows, HoldOnlyTheLastBlock) { check({{7, 3, 4}, 83, 1}); }
TEST(Windows, CrossManyRowsOfOneBlock) { check({{1, 1, 65535}, 65500, 35}); }
TEST(Windows, EndWithTheLargestGrid) { check({kLargestGrid, kLargestGrid.size() - 25, 25}); }
TEST(Windows, CrossIntoTheLastRowOfTheLargestGrid) {
  check({kLargestGrid, kLargestGrid.size() - kLargestGrid.x - 9, 25});
}

TEST(Windows, CrossIntoTheLastPlaneOfTheLargestGrid) {
  check({kLargestGrid, kLargestGrid.size() - std::uint64_t{kLargestGrid.x} * kLargestGrid.y - 9, 25});
}

TEST(Windows, LieAnywhereInGridsOfAnyShape) {
  Random random(0);
  for (int i = 0; i < 40; ++i) {
    const device::Extent grid{any_magnitude(random, kLargestGrid.x), any_magnitude(random, kLargestGrid.y),
                              any_magnitude(random, kLargestGrid.z)};
    const std::uint64_t row_end = (random.next() % (grid.size() / grid.x) + 1) * grid.x;
    const std::uint64_t first = row_end - std::min<std::uint64_t>(row_end, random.between(1, 8));
    check({grid, first, static_cast<std::uint32_t>(std::min<std::uint64_t>(grid.size() - first, 12))});
  }
}

}  // namespace
}  // namespace elastic::property
