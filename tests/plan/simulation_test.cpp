// The planner's own windows, trials, budget and search, in a closed loop with the model GPU.

#include <gtest/gtest.h>

#include <algorithm>

#include "schedule/drift_detector.h"
#include "schedule/trials.h"
#include "tests/plan/gpu_model.h"

namespace elastic::testing {
namespace {

using namespace std::chrono_literals;
using plan::Progress;

constexpr double kNoise = 0.02;
constexpr ModelKernel kSingle{Unit::single_precision, 900us};
constexpr ModelKernel kDouble{Unit::double_precision, 700us};
constexpr ModelKernel kStreaming{Unit::memory, 500us, 8, 6};

std::vector<ModelStream> in_turn(std::size_t count, const std::vector<ModelStream>& kinds) {
  std::vector<ModelStream> streams(count);
  for (std::size_t i = 0; i < count; ++i) streams[i] = kinds[i % kinds.size()];
  return streams;
}

class Simulation {
 public:
  explicit Simulation(const std::vector<ModelStream>& streams, std::uint32_t seed = 1, std::vector<Terms> terms = {})
      : streams_(streams), gpu_(streams, kNoise, seed), contest_{.sms = GpuModel::kSms}, plan_(streams.size()) {
    terms.resize(streams.size());
    for (const ModelStream& stream : streams) {
      contest_.tenants.push_back({.occupancy = stream.front().occupancy,
                                  .can_be_elastic = !stream.front().is_closed,
                                  .terms = terms[contest_.tenants.size()],
                                  .can_be_confined = stream.front().is_closed});
      round_ += std::ranges::max(stream, {}, &ModelKernel::alone).alone;
    }
    adopt(plan_);
  }

  /// Returns how many rounds the search took.
  double search() {
    schedule::Trials trials(contest_, round_, budget_);
    const GpuTime start = gpu_.now();
    while (!trials.is_over() && gpu_.now() - start < 600s) {
      step();
      const auto settled_for = std::chrono::duration_cast<registry::Clock::duration>(gpu_.now() - settled_at_);
      if (trials.advance(window_, settled_for) || !trials.is_running()) adopt(trials.plan());
    }
    EXPECT_TRUE(trials.is_over());
    adopt(trials.plan());
    return (gpu_.now() - start) / round_;
  }

  measure::Reading read_steadily() {
    adopt(plan_);
    for (;;) {
      step();
      if (const auto reading = window_.read(); reading && schedule::DriftDetector::is_long_enough(*reading))
        return *reading;
    }
  }

  const plan::Plan& plan() const { return plan_; }
  double throughput_so_far() const { return work_ / gpu_.now(); }

 private:
  void step() {
    const GpuTime before = gpu_.now();
    const auto [stream, work, note] = gpu_.step();
    const bool counts = note.assignment.serves(plan_[stream]);
    window_.add(stream, note, work, counts);
    if (!counts) settled_at_ = gpu_.now();
    budget_.pass(gpu_.now() - before);
    work_ += work;
  }

  void adopt(plan::Plan plan) {
    plan_ = std::move(plan);
    gpu_.set_plan(plan_);
    window_ = measure::Window(plan_.size());
    for (std::size_t i = 0; i < plan_.size(); ++i) window_.set_cycle(i, streams_[i].size());
    settled_at_ = gpu_.now();
  }

  std::vector<ModelStream> streams_;
  GpuModel gpu_;
  plan::Contest contest_;
  plan::Plan plan_;
  GpuTime round_{};
  GpuTime work_{};
  GpuTime settled_at_{};
  schedule::Budget budget_;
  measure::Window window_;
};

class WithStreams : public ::testing::TestWithParam<std::size_t> {};
INSTANTIATE_TEST_SUITE_P(Simulated, WithStreams, ::testing::Values(2, 3, 4, 8, 16, 64));

TEST_P(WithStreams, UnlikeStreamsConvergeOnAFairGainThatHolds) {
  for (const std::uint32_t seed : {1, 2, 3}) {
    Simulation simulation(in_turn(GetParam(), {{kSingle}, {kStreaming}}), seed);
    EXPECT_LT(simulation.search(), 600);
    const Progress progress = simulation.read_steadily().progress;
    // Both units could be busy all the time, which gives 2.
    EXPECT_GT(plan::throughput_of(progress), 1.8) << plan::describe(simulation.plan());
    EXPECT_GT(std::ranges::min(progress) * static_cast<double>(GetParam()), 1) << plan::describe(progress);

    schedule::DriftDetector drift_detector(progress);
    for (int check = 0; check < 10; ++check) EXPECT_FALSE(drift_detector.has_changed(simulation.read_steadily()));
  }
}

TEST_P(WithStreams, LikeStreamsStayNativeAndPayLittleForTheSearch) {
  Simulation simulation(in_turn(GetParam(), {{kSingle}}));
  simulation.search();
  EXPECT_TRUE(plan::is_native(simulation.plan()));
  EXPECT_GT(simulation.throughput_so_far(), 0.97);
}

TEST_P(WithStreams, ShortKernelsStopWaitingForLongOnes) {
  Simulation simulation(in_turn(GetParam(), {{{.alone = 2ms}}, {{.alone = 200us}}}));
  const Progress native = simulation.read_steadily().progress;
  simulation.search();
  const Progress progress = simulation.read_steadily().progress;
  EXPECT_GT(std::ranges::min(progress), 3 * std::ranges::min(native));
  EXPECT_GT(plan::throughput_of(progress), 0.98);
}

TEST(Simulated, ThreeKindsOfStreamKeepAllThreeUnitsBusy) {
  Simulation simulation({{kSingle}, {kDouble}, {kStreaming}, {kStreaming}});
  simulation.search();
  EXPECT_GT(plan::throughput_of(simulation.read_steadily().progress), 2.7);
}

TEST(Simulated, StreamsThatCannotAllShareAnSmGetAMixture) {
  constexpr ModelKernel kLargeSingle{Unit::single_precision, 1ms, 2, 1};
  constexpr ModelKernel kLargeStreaming{Unit::memory, 1ms, 2, 2};
  Simulation simulation({{kLargeSingle}, {kLargeSingle}, {kLargeStreaming}, {kLargeStreaming}});
  simulation.search();
  EXPECT_GT(plan::throughput_of(simulation.read_steadily().progress), 1.9);
  EXPECT_EQ(simulation.plan()[0].share.sms, GpuModel::kSms / 2);
  EXPECT_NE(simulation.plan()[0].share.first_sm, simulation.plan()[1].share.first_sm);
}

TEST(Simulated, AStreamOfSeveralKernelsGains) {
  Simulation simulation({{kSingle, {.alone = 100us}, kDouble}, {kStreaming, {Unit::memory, 2ms, 4, 3}}});
  simulation.search();
  EXPECT_GT(plan::throughput_of(simulation.read_steadily().progress), 1.8);
}

TEST(Simulated, ClosedKernelsGainInPartitions) {
  for (const std::size_t count : {2, 4}) {
    Simulation simulation(in_turn(count, {{{.is_closed = true}}, {{Unit::memory, 500us, 8, 6, true}}}));
    simulation.search();
    // Half of the SMs saturate the memory, and the other half does half of the arithmetic.
    EXPECT_GT(plan::throughput_of(simulation.read_steadily().progress), 1.4);
    EXPECT_EQ(plan::partitions_of(simulation.plan()).size(), count);
  }
}

TEST(Simulated, LikeStreamsProgressByTheirWeights) {
  const std::vector<Terms> terms = {{4}, {2}, {1}, {1}};
  Simulation simulation(in_turn(4, {{kSingle}}), 1, terms);
  simulation.search();
  const Progress progress = simulation.read_steadily().progress;
  for (std::size_t i = 0; i < terms.size(); ++i) EXPECT_NEAR(progress[i] / (terms[i].weight / 8), 1, 0.25);
}

}  // namespace
}  // namespace elastic::testing
