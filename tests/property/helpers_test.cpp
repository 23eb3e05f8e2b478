// Helpers join a running launch: every block runs once, and all have run when the launch's own workers have ended.

#include <gtest/gtest.h>

#include <numeric>

#include "tests/property/counting.h"
#include "tests/property/trial.h"

namespace elastic::property {
namespace {

constexpr std::uint32_t kBlocks = 60;
constexpr std::uint32_t kSerial = 7;

struct Helped {
  explicit Helped(bool through_shared_memory = false)
      : logical{.ptx = counting_module(through_shared_memory),
                .grid = {kBlocks},
                .block = {2},
                .dynamic_shared_bytes = 8},
        subject(logical.ptx),
        trial(subject, logical, kBlocks) {
    trial.set_table(device::make_table(device::whole_gpu(trial.sms()), trial.sms()));
  }

  PhysicalLaunch launch(std::uint32_t count, std::uint32_t serial = kSerial, std::uint32_t resized_threads = 0) const {
    device::Workers workers = trial.workers(count);
    workers.serial = serial;
    workers.resized_threads = resized_threads;
    return loop_launch({logical.grid, 0, kBlocks}, workers);
  }

  device::Job job() { return trial.memory.read<device::Job>(trial.workers(1).job); }
  std::string miscounts() { return find_miscounts(trial.output(), logical.block.size()); }

  Case logical;
  Subject subject;
  Trial trial;
};

TEST(Helpers, EveryBlockHasRunOnceWhenTheJobIsReset) {
  std::uint32_t most_inside = 0;
  for (std::uint64_t seed = 0; seed < seed_count(60); ++seed) {
    Helped helped(seed % 3 == 0);
    Trial& trial = helped.trial;
    Random random(seed);
    const bool resized = seed % 3 == 1;
    const interpreter::Program& program = trial.load(resized ? kResizedLoop : kLoop);
    const PhysicalLaunch own = helped.launch(random.between(1, 3), kSerial, resized ? 5 : 0);
    interpreter::Schedule schedule = interpreter::hostile_schedule(seed);
    std::string at_reset = "the job was never reset";
    bool has_claims = false;
    schedule.between_turns = [&](const interpreter::Progress&) {
      const device::Job job = helped.job();
      most_inside = std::max(most_inside, job.open == 0 ? 0 : job.helpers);
      if (std::exchange(has_claims, job.claimed != 0) && !has_claims) at_reset = helped.miscounts();
    };
    if (seed % 2 == 0) trial.keep_rewriting(own.record.shares, random, schedule);
    const std::vector launches = {trial.launch_of(program, own), trial.launch_of(program, helpers_of(own, 6)),
                                  trial.launch_of(program, helpers_of(own, 20))};
    ASSERT_EQ(trial.run(launches, schedule), "") << "seed " << seed;
    ASSERT_EQ(at_reset, "") << "seed " << seed;
    ASSERT_EQ(helped.miscounts(), "") << "seed " << seed;
  }
  EXPECT_GE(most_inside, 6U);
}

TEST(Helpers, ThoseOfAnotherLaunchRunNothing) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Helped helped;
    Trial& trial = helped.trial;
    const interpreter::Program& program = trial.load(kLoop);
    const interpreter::Launch late = trial.launch_of(program, helpers_of(helped.launch(2), 30));
    ASSERT_EQ(trial.run({late}, interpreter::hostile_schedule(seed)), "");
    EXPECT_EQ(find_miscounts(trial.output(), 0), "");

    // If they got in, they would skip the blocks that their own launch had seeded.
    const PhysicalLaunch next = helped.launch(1, seed % 2 == 0 ? 0 : kSerial + 2);
    ASSERT_EQ(trial.run({trial.launch_of(program, next), late}, interpreter::hostile_schedule(seed)), "");
    EXPECT_EQ(helped.miscounts(), "") << "seed " << seed;
  }
}

TEST(Helpers, AllRetireWhenTheShareIsGone) {
  Helped helped;
  Trial& trial = helped.trial;
  const interpreter::Program& program = trial.load(kLoop);
  const PhysicalLaunch own = helped.launch(1);
  interpreter::Schedule schedule{.seed = 1};
  std::uint32_t at_cut = 0;
  std::uint32_t late = 0;
  schedule.between_turns = [&](const interpreter::Progress& progress) {
    const std::uint32_t resident = std::accumulate(progress.resident.begin(), progress.resident.end(), 0U);
    const std::uint32_t claimed = helped.job().claimed;
    if (claimed >= kBlocks / 6 && at_cut == 0) {
      at_cut = resident;
      trial.set_table({});
    }
    if (claimed > 0 && claimed < kBlocks - 2) late = resident;
  };
  ASSERT_EQ(trial.run({trial.launch_of(program, own), trial.launch_of(program, helpers_of(own, 8))}, schedule), "");
  EXPECT_EQ(helped.miscounts(), "");
  EXPECT_GT(at_cut, 1U);
  EXPECT_EQ(late, 1U);
}

}  // namespace
}  // namespace elastic::property
