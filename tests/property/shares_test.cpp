// Tickets, seats and jobs: every block runs once under any table, and the number of workers follows the share.

#include <gmock/gmock.h>

#include <numeric>

#include "support/text.h"
#include "tests/property/counting.h"
#include "tests/property/trial.h"

namespace elastic::property {
namespace {

using interpreter::hostile_schedule;
using Seats = std::vector<std::uint32_t>;

constexpr std::uint16_t kSms = 3;
constexpr std::uint16_t kWhole = device::kWholeSm;
constexpr std::uint32_t kSlots = 12;

struct Counting {
  explicit Counting(std::uint32_t blocks, device::Extent block = {2}, bool through_shared_memory = false)
      : logical{counting_module(through_shared_memory), {blocks}, block},
        subject(logical.ptx),
        trial(subject, with_tile(through_shared_memory), blocks) {}

  const Case& with_tile(bool wanted) {
    logical.dynamic_shared_bytes = wanted ? logical.block.size() * sizeof(std::uint32_t) : 0;
    return logical;
  }

  device::Window whole_grid() const { return {logical.grid, 0, logical.grid.x}; }

  /// Runs one launch and checks the counts.
  std::string run(const device::Workers& workers, const interpreter::Schedule& schedule) {
    const interpreter::Program& program = trial.load(workers.resized_threads == 0 ? kLoop : kResizedLoop);
    const std::string problem = trial.run({trial.launch_of(program, loop_launch(whole_grid(), workers))}, schedule);
    return problem.empty() ? miscounts() : problem;
  }

  std::string miscounts() { return find_miscounts(trial.output(), logical.block.size()); }

  Case logical;
  Subject subject;
  Trial trial;
};

TEST(Shares, AnyNumberOfWorkersRunsEveryBlockOnce) {
  std::uint64_t seed = 0;
  for (const std::uint32_t launched : {1, 2, 5, 12, 39, 40, 41, 100}) {
    for (const std::uint32_t expected : {1U, launched}) {
      for (const std::uint16_t share : {0, 1, kWhole / 2, +kWhole}) {
        for (const std::uint32_t resized_threads : {0, 7}) {
          Counting counting(40);
          counting.trial.set_table(device::make_table({0, kSms, share}, kSms));
          device::Workers workers = counting.trial.workers(launched);
          workers.expected = expected;
          workers.resized_threads = resized_threads;
          ASSERT_EQ(counting.run(workers, hostile_schedule(++seed)), "")
              << launched << " launched, " << expected << " expected, share " << share << ", resized to "
              << resized_threads;
        }
      }
    }
  }
}

TEST(Shares, EveryBlockRunsOnceWhileTheTableChanges) {
  for (std::uint64_t seed = 0; seed < seed_count(100); ++seed) {
    const bool through_shared_memory = seed % 3 == 0;
    Counting counting(90, {seed % 10 == 0 ? 35U : 2U}, through_shared_memory);
    ASSERT_EQ(counting.trial.run_at_random(seed % 3 == 1 ? kResizedLoop : kLoop, seed), "") << "seed " << seed;
    ASSERT_EQ(counting.miscounts(), "") << "seed " << seed;
  }
}

TEST(Shares, LaunchesWithJobsOfTheirOwnRunSideBySide) {
  constexpr std::uint32_t kLaunches = 4;
  constexpr std::uint32_t kBlocksEach = 30;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Counting counting(kLaunches * kBlocksEach);
    Trial& trial = counting.trial;
    const interpreter::Program& program = trial.load(kLoop);
    Random random(seed);
    interpreter::Schedule schedule = hostile_schedule(seed);
    std::vector<Room> rooms;
    std::vector<interpreter::Launch> launches;
    for (std::uint32_t first = 0; first < counting.logical.grid.x; first += kBlocksEach) {
      rooms.push_back(
          {trial.memory.allocate(sizeof(device::Job)), trial.memory.allocate(sizeof(device::ShareTable)), kSlots});
      trial.keep_rewriting(rooms.back().shares, random, schedule);
      const device::Window window{counting.logical.grid, first, kBlocksEach};
      launches.push_back(
          trial.launch_of(program, random_launch(random, counting.logical, window, kLoop, rooms.back())));
    }
    ASSERT_EQ(trial.run(launches, schedule), "") << "seed " << seed;
    EXPECT_EQ(counting.miscounts(), "") << "seed " << seed;
    for (const Room& room : rooms) EXPECT_EQ(find_leftovers(trial.memory.read<device::Job>(room.job)), "");
  }
}

/// What is seen of a launch that fills the GPU and has its share cut.
struct Shrinking {
  Seats late;                     ///< Workers on each SM, when most blocks have been claimed.
  std::uint32_t fewest = kSlots;  ///< Workers there or yet to come, at any time that blocks were unclaimed.
};

Shrinking shrink_to(device::Share share, bool with_surplus, interpreter::Schedule schedule) {
  constexpr std::uint32_t kBlocks = 600;
  Counting counting(kBlocks);
  Trial& trial = counting.trial;
  trial.gpu.sm_ids = {0, 1, 5};
  trial.set_table(device::make_table(with_surplus ? share : device::Share{0, kSms, kWhole}, kSms));
  device::Workers workers = trial.workers(kSlots);
  workers.expected = with_surplus ? 1 : kSlots;
  workers.max_ticket = 2;

  Shrinking seen;
  bool is_cut = with_surplus;
  bool all_claimed = false;
  schedule.between_turns = [&](const interpreter::Progress& progress) {
    const auto claimed = trial.memory.read<std::uint32_t>(workers.job + offsetof(device::Job, claimed));
    if (claimed > kBlocks / 4 && !std::exchange(is_cut, true)) trial.set_table(device::make_table(share, kSms));
    all_claimed = all_claimed || claimed >= kBlocks - kSlots;
    if (all_claimed) return;
    seen.late = progress.resident;
    const auto to_come = static_cast<std::uint32_t>(kSlots - progress.blocks_started);
    seen.fewest = std::min(seen.fewest, std::accumulate(seen.late.begin(), seen.late.end(), to_come));
  };
  EXPECT_EQ(counting.run(workers, schedule), "");
  return seen;
}

TEST(Shares, WorkersRetireDownToTheShare) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const interpreter::Schedule fair{seed,
                                     seed % 2 == 0 ? interpreter::Order::interleaved : interpreter::Order::bursts};
    EXPECT_EQ(shrink_to({0, kSms, kWhole}, false, fair).late, (Seats{4, 4, 4}));
    EXPECT_EQ(shrink_to({0, kSms, kWhole / 2}, false, fair).late, (Seats{2, 2, 2}));
    EXPECT_EQ(shrink_to({0, kSms, 1}, false, fair).late, (Seats{1, 1, 1}));
    EXPECT_EQ(shrink_to({1, 1, kWhole}, false, fair).late, (Seats{0, 4, 0}));
    EXPECT_EQ(shrink_to({2, 1, kWhole}, false, fair).late, (Seats{0, 0, 4}));
    EXPECT_THAT(shrink_to({}, false, fair).late, testing::UnorderedElementsAre(0, 0, 1));
  }
}

TEST(Shares, SurplusRetiresUntilAsManyWorkAsThereAreSeats) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    for (const auto& [share, seats] :
         {std::pair{device::Share{0, kSms, kWhole / 2}, 6U}, {{1, 1, kWhole}, 4}, {{}, 1}}) {
      const Seats late = shrink_to(share, true, {seed}).late;
      EXPECT_EQ(std::accumulate(late.begin(), late.end(), 0U), seats) << "seed " << seed;
    }
  }
}

TEST(Shares, WorkersNeverRetireBelowHalfOfTheSeats) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    EXPECT_GE(shrink_to({0, kSms, kWhole / 2}, seed % 2 == 0, hostile_schedule(seed)).fewest, 3U) << "seed " << seed;
    EXPECT_GE(shrink_to({1, 1, kWhole}, seed % 2 == 0, hostile_schedule(seed)).fewest, 2U) << "seed " << seed;
    EXPECT_GE(shrink_to({}, seed % 2 == 0, hostile_schedule(seed)).fewest, 1U) << "seed " << seed;
  }
}

}  // namespace
}  // namespace elastic::property
