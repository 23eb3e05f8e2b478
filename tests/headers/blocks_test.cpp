// Runs blocks_kernels.cu in the interpreter.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "tests/headers/rig.h"
#include "tests/property/counting.h"
#include "tests/property/subject.h"

namespace elastic::headers {
namespace {

using interpreter::hostile_schedule;
using property::seed_count;
using testing::Each;

constexpr std::uint32_t kSerial = 7;

const ptx::Module& kernels() {
  static const ptx::Module kModule = compiled_module("blocks_kernels.ptx");
  return kModule;
}

struct Counting : Rig {
  Counting(const char* kernel, Extent grid, Extent block, std::uint32_t number = 0)
      : Rig(kernels()),
        words(grid.size() * block.size()),
        out(memory.allocate(words * sizeof(int))),
        call{kernel, grid, block, {bytes_of(out), bytes_of(number)}} {}

  std::vector<int> counts() { return memory.read<int>(out, words); }
  device::Window whole_grid() const { return {call.grid, 0, static_cast<std::uint32_t>(call.grid.size())}; }

  interpreter::Launch launch(const device::Workers& own) const {
    return launch_of(call, {own.launched}, device::loop_record(whole_grid(), own));
  }
  interpreter::Launch helpers(const device::Workers& own, std::uint32_t count) const {
    const device::LaunchRecord record = device::loop_record(whole_grid(), own);
    return launch_of(call, {count}, device::helpers_record(record, own.shares, own.launched + count));
  }
  device::Workers helped_workers(std::uint32_t count) const {
    device::Workers own = workers(count);
    own.serial = kSerial;
    return own;
  }

  std::size_t words;
  std::uint64_t out;
  Call call;
};

Extent any_grid(Random& random) { return random.pick<Extent>({{1}, {5}, {67}, {7, 5}, {1, 9, 2}, {4, 3, 5}}); }
Extent any_block(Random& random) { return random.pick<Extent>({{1}, {2}, {33}, {64}, {5, 7}, {3, 4, 6}}); }
std::uint32_t resident(const interpreter::Progress& now) {
  return std::reduce(now.resident.begin(), now.resident.end());
}

TEST(Blocks, EveryBlockRunsOnce) {
  for (const char* kernel : {"counts", "counts_without_barriers", "counts_through_shared_memory"}) {
    for (std::uint64_t seed = 0; seed < seed_count(100); ++seed) {
      Random random(~seed);
      const Extent grid = any_grid(random);
      Counting rig(kernel, grid, any_block(random));
      ASSERT_EQ(rig.run_at_random(rig.call, seed), "") << kernel << ", seed " << seed;
      ASSERT_THAT(rig.counts(), Each(1)) << kernel << ", seed " << seed;
    }
  }
}

TEST(Blocks, ThreadsPastALimitMayContinueOrReturn) {
  for (const char* kernel : {"continues_from", "returns_from"}) {
    for (std::uint64_t seed = 0; seed < seed_count(60); ++seed) {
      Random random(~seed);
      const Extent grid = any_grid(random);
      const Extent block = any_block(random);
      std::vector<int> expected(grid.size() * block.size());
      const std::uint32_t limit = random.below(expected.size());
      std::fill_n(expected.begin(), limit, 1);
      Counting rig(kernel, grid, block, limit);
      ASSERT_EQ(rig.run_at_random(rig.call, seed), "") << kernel << ", seed " << seed;
      ASSERT_EQ(rig.counts(), expected) << kernel << ", seed " << seed;
    }
  }
}

TEST(Blocks, TheOtherThreadsGoOnWhenTheLeaderLeaves) {
  for (const char* kernel :
       {"first_threads_break", "first_threads_break_in_a_worker", "first_threads_return_before_the_loop"}) {
    for (std::uint64_t seed = 0; seed < seed_count(60); ++seed) {
      Random random(~seed);
      const std::uint32_t leaving = random.pick({1U, 32U, 35U, 40U});
      Counting rig(kernel, any_grid(random), {8, 5}, leaving);
      ASSERT_EQ(rig.run_at_random(rig.call, seed), "") << kernel << ", seed " << seed;
      std::vector<int> expected(rig.words);
      for (std::size_t word = 0; word < rig.words; ++word) expected[word] = word % 40 >= leaving ? 1 : 0;
      ASSERT_EQ(rig.counts(), expected) << kernel << ", seed " << seed;
    }
  }
}

TEST(Blocks, ADefaultOneIsTheBlockItself) {
  Counting rig("counts_through_shared_memory", {3, 4, 2}, {5, 7});
  ASSERT_EQ(rig.run({rig.launch_of(rig.call, rig.call.grid, {.grid = {0, 0, 0}})}, hostile_schedule(0)), "");
  EXPECT_THAT(rig.counts(), Each(1));
}

TEST(Blocks, WithoutAJobWorkersStrideOverTheWindow) {
  for (const std::uint32_t workers : {1, 4, 23, 100}) {
    Counting rig("counts_through_shared_memory", {4, 3, 5}, {40});
    for (const device::Window& window : {device::Window{rig.call.grid, 0, 23}, {rig.call.grid, 23, 37}}) {
      ASSERT_EQ(rig.run({rig.launch_of(rig.call, {workers}, device::slice_record(window))}, hostile_schedule(workers)),
                "");
    }
    EXPECT_THAT(rig.counts(), Each(1)) << workers;
  }
}

TEST(Blocks, IdsAreRightAtTheEndOfTheLargestGrid) {
  constexpr Extent kGrid{0x7FFFFFFF, 65535, 65535};
  Rig rig(kernels());
  const std::uint64_t out = rig.memory.allocate(4 * sizeof(Extent));
  const Call call{"writes_ids", kGrid, {1}, {bytes_of(out), bytes_of(kGrid.x - 2)}};
  const device::Window window{kGrid, kGrid.size() - kGrid.x - 2, 4};
  ASSERT_EQ(rig.run({rig.launch_of(call, {2}, device::loop_record(window, rig.workers(2)))}, hostile_schedule(0)), "");
  const std::vector<Extent> expected = {
      {kGrid.x - 2, 65533, 65534}, {kGrid.x - 1, 65533, 65534}, {0, 65534, 65534}, {1, 65534, 65534}};
  EXPECT_EQ(rig.memory.read<Extent>(out, 4), expected);
}

TEST(Blocks, WorkersRetireWhenTheShareShrinks) {
  Counting rig("counts", {600}, {2});
  device::Workers all = rig.workers(rig.sms() * rig.gpu.slots_per_sm);
  all.max_ticket = 1;
  interpreter::Schedule schedule{.seed = 1};
  std::uint32_t before = 0;
  std::vector<std::uint32_t> after;
  schedule.between_turns = [&](const interpreter::Progress& now) {
    const std::uint32_t claimed = rig.job().claimed;
    if (claimed == 100 && before == 0) {
      before = resident(now);
      rig.set_share({0, rig.sms(), device::kWholeSm / 2});
    }
    if (claimed == 500) after = now.resident;
  };
  ASSERT_EQ(rig.run({rig.launch(all)}, schedule), "");
  EXPECT_THAT(rig.counts(), Each(1));
  EXPECT_EQ(before, all.launched);
  EXPECT_THAT(after, testing::ElementsAre(2, 2, 2));
}

TEST(Blocks, TheFloorKeepsWorkersThatLandedOutsideTheShare) {
  Counting rig("counts", {600}, {2});
  rig.set_share({1, 1, device::kWholeSm});
  rig.gpu.sm_ids = {0};
  device::Workers surplus = rig.workers(4);
  surplus.expected = 1;
  surplus.max_ticket = 1;
  interpreter::Schedule schedule{.seed = 1};
  std::uint32_t working = 0;
  schedule.between_turns = [&](const interpreter::Progress& now) {
    if (rig.job().claimed == 500) working = resident(now);
  };
  ASSERT_EQ(rig.run({rig.launch(surplus)}, schedule), "");
  EXPECT_THAT(rig.counts(), Each(1));
  EXPECT_EQ(working, 2U);
}

TEST(Blocks, TicketsGrowOnlyWhileTheyAreQuick) {
  for (const auto& [cycles, expected] : {std::pair{~0U, 32U}, {0U, 1U}}) {
    Counting rig("counts", {600}, {1});
    device::LaunchRecord record = device::loop_record(rig.whole_grid(), rig.workers(1));
    record.ticket_cycles = cycles;
    interpreter::Schedule schedule{.seed = 1};
    std::vector<std::uint32_t> tickets;
    std::uint32_t seen = 0;
    schedule.between_turns = [&](const interpreter::Progress&) {
      if (rig.job().claimed > seen) tickets.push_back(rig.job().claimed - std::exchange(seen, rig.job().claimed));
    };
    ASSERT_EQ(rig.run({rig.launch_of(rig.call, {1}, record)}, schedule), "");
    EXPECT_EQ(std::ranges::max(tickets), expected);
    EXPECT_EQ(tickets.back(), 1U);
  }
}

TEST(Blocks, ALaunchEndsAfterAllThatItsHelpersDo) {
  std::uint32_t most_inside = 0;
  for (std::uint64_t seed = 0; seed < seed_count(60); ++seed) {
    Counting rig("sums_after_the_loop", {60}, {34});
    const device::Workers own = rig.helped_workers(1 + seed % 3);
    interpreter::Schedule schedule = hostile_schedule(seed);
    int sum_at_end = 0;
    bool has_claims = false;
    // Own workers may still be adding when the job is reset, but the stream waits for them.
    schedule.between_turns = [&](const interpreter::Progress&) {
      const device::Job job = rig.job();
      most_inside = std::max(most_inside, job.open == 0 ? 0 : job.helpers);
      if (std::exchange(has_claims, job.claimed != 0) && !has_claims) sum_at_end = rig.counts()[2];
    };
    interpreter::Launch helpers = rig.helpers(own, 20);
    helpers.arguments[0] = bytes_of(rig.out + 2 * sizeof(int));
    ASSERT_EQ(rig.run({rig.launch(own), helpers}, schedule), "") << "seed " << seed;
    ASSERT_EQ(sum_at_end, rig.counts()[2]) << "seed " << seed;
    ASSERT_EQ(rig.counts()[0] + rig.counts()[2], 60 * 34) << "seed " << seed;
  }
  EXPECT_GE(most_inside, 6U);
}

TEST(Blocks, HelpersThatComeLateRunNothing) {
  Counting rig("sums_after_the_loop", {60}, {34});
  ASSERT_EQ(rig.run({rig.helpers(rig.helped_workers(2), 30)}, hostile_schedule(0)), "");
  EXPECT_THAT(rig.counts(), Each(0));
}

// The library never mixes them in one launch. That they can be mixed shows that the protocol is the same.
TEST(Blocks, HelpAndAreHelpedByARewrittenKernel) {
  constexpr std::uint32_t kBlocks = 200;
  const ptx::Module module = property::Subject(property::counting_module(false)).rewrite(property::kLoop).module;
  std::uint32_t shared_runs = 0;
  for (std::uint64_t seed = 0; seed < seed_count(40); ++seed) {
    Counting rig("counts", {kBlocks}, {1});
    const interpreter::Program rewritten(module, rig.memory);
    const device::Workers own = rig.helped_workers(2);
    std::vector launches = {rig.launch(own), rig.helpers(own, 10)};
    const std::uint64_t theirs = rig.memory.allocate(kBlocks * sizeof(int));
    interpreter::Launch& other = launches[seed % 2];
    other.program = &rewritten;
    other.kernel = property::kKernelName;
    other.dynamic_shared_bytes = device::loop_shared_bytes(0);
    other.arguments = {bytes_of(theirs), bytes_of(std::uint64_t{0}), other.arguments.back()};
    other.arguments.back().resize(sizeof(device::LaunchRecord));
    ASSERT_EQ(rig.run(launches, hostile_schedule(seed)), "") << "seed " << seed;

    std::vector<int> counts = rig.counts();
    const int ours = std::reduce(counts.begin(), counts.end());
    shared_runs += ours > 0 && ours < int{kBlocks} ? 1 : 0;
    std::ranges::transform(counts, rig.memory.read<int>(theirs, kBlocks), counts.begin(), std::plus());
    ASSERT_THAT(counts, Each(1)) << "seed " << seed;
  }
  EXPECT_GT(shared_runs, 10U);
}

}  // namespace
}  // namespace elastic::headers
