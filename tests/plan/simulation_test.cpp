// The planner's own windows, trials, budget and search, in a closed loop with the model GPU.

#include <gtest/gtest.h>

#include <algorithm>

#include "plan/drift_detector.h"
#include "plan/trials.h"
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
  explicit Simulation(const std::vector<ModelStream>& streams, std::uint32_t seed = 1, std::vector<Goals> goals = {})
      : streams_(streams), gpu_(streams, kNoise, seed), group_{.sms = GpuModel::kSms}, plan_(streams.size()) {
    goals.resize(streams.size());
    for (const ModelStream& stream : streams) {
      group_.tenants.push_back({.occupancy = stream.front().occupancy,
                                .offers = {{{stream.front().is_closed ? Mode::partition : Mode::loop}}},
                                .goals = goals[group_.tenants.size()],
                                .step = std::ranges::max(stream, {}, &ModelKernel::alone).alone});
    }
    adopt(plan_);
  }

  /// Returns how many rounds the search took.
  double search() {
    plan::Trials trials(group_, budget_);
    const GpuTime start = gpu_.now();
    while (!trials.is_over() && gpu_.now() - start < 600s) {
      const GpuTime before = gpu_.now();
      const GpuTime work = work_;
      step();
      trials.account(work_ - work, gpu_.now() - before);
      if (trials.advance(window_, gpu_.now() - settled_at_) || !trials.is_running()) adopt(trials.plan());
    }
    EXPECT_TRUE(trials.is_over());
    adopt(trials.plan());
    return (gpu_.now() - start) / plan::round_of(group_);
  }

  plan::Reading read_steadily() {
    adopt(plan_);
    for (;;) {
      step();
      if (const auto reading = window_.read(); reading && plan::DriftDetector::is_long_enough(*reading))
        return *reading;
    }
  }

  const plan::Plan& plan() const { return plan_; }
  double throughput_so_far() const { return work_ / gpu_.now(); }

 private:
  void step() {
    const auto [stream, work, assignment] = gpu_.step();
    budget_.at(gpu_.now());
    work_ += work;
    plan::Step& step = steps_[stream];
    step.work += work;
    const bool counts = assignment.serves(plan_[stream]);
    if (!counts) settled_at_ = gpu_.now();
    if (++step.launches == streams_[stream].size() || !counts)
      window_.add(stream, gpu_.now(), std::exchange(step, {}).work, counts);
  }

  void adopt(plan::Plan plan) {
    plan_ = std::move(plan);
    gpu_.set_plan(plan_);
    window_ = plan::Window(plan_.size());
    settled_at_ = gpu_.now();
  }

  std::vector<ModelStream> streams_;
  GpuModel gpu_;
  plan::Group group_;
  plan::Plan plan_;
  std::vector<plan::Step> steps_{streams_.size()};
  GpuTime work_{};
  GpuTime settled_at_{};
  plan::Budget budget_;
  plan::Window window_;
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

    plan::DriftDetector drift_detector(progress);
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
  const std::vector<Goals> goals = {{4}, {2}, {1}, {1}};
  Simulation simulation(in_turn(4, {{kSingle}}), 1, goals);
  simulation.search();
  const Progress progress = simulation.read_steadily().progress;
  for (std::size_t i = 0; i < goals.size(); ++i) EXPECT_NEAR(progress[i] / (goals[i].weight / 8), 1, 0.25);
}

}  // namespace
}  // namespace elastic::testing
