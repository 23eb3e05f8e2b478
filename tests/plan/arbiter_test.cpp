// From a first meeting to the last search, on the model GPU.

#include "schedule/arbiter.h"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/plan/gpu_model.h"

namespace elastic::testing {
namespace {

using namespace std::chrono_literals;
using schedule::Arbiter;

constexpr ModelKernel kArithmetic{Unit::single_precision, 900us};
constexpr ModelKernel kStreaming{Unit::memory, 500us, 8, 6};

class ArbiterTest : public ::testing::Test {
 protected:
  struct Ending {
    plan::SearchResult verdict;
    GpuTime at;
  };

  ArbiterTest() {
    for (const ModelKernel& kernel : {kArithmetic, kStreaming})
      opened.contest.tenants.push_back({.occupancy = kernel.occupancy, .can_be_elastic = true, .launch = kernel.alone});
  }

  /// The searches that end in so long a time.
  std::vector<Ending> run_for(GpuTime length, bool has_deep_queue = false) {
    GpuModel gpu({{kArithmetic}, {kStreaming}}, 0.02, 1);
    schedule::Budget budget;
    const auto now = [&] {
      return registry::Clock::time_point() + std::chrono::floor<std::chrono::microseconds>(gpu.now());
    };
    Arbiter arbiter(opened, budget, now());
    std::vector<Ending> endings;
    while (gpu.now() < length) {
      const GpuTime before = gpu.now();
      const auto [stream, work, note] = gpu.step();
      budget.pass(gpu.now() - before);
      arbiter.add(stream, note, work, note.assignment.serves(arbiter.plan()[stream]), true);
      const Arbiter::News news = arbiter.advance(now(), has_deep_queue);
      if (news.verdict) verdicts.push_back(*news.verdict);
      if (!(why_doubted = news.why_doubted).empty()) break;
      if (news.verdict && arbiter.is_settled()) endings.push_back({*news.verdict, gpu.now()});
      gpu.set_plan(arbiter.plan());
    }
    EXPECT_TRUE(arbiter.is_settled());
    return endings;
  }

  void remember(const plan::SearchResult& verdict) {
    opened.record = plan::StoredPlan{.tenants = std::vector<plan::TenantSketch>(2)};
    opened.record->set_outcome(opened.contest, verdict);
  }

  std::vector<plan::SearchResult> verdicts;
  std::string why_doubted;
  Arbiter::Case opened{.contest = {.sms = GpuModel::kSms, .is_quick = true},
                       .cycles = {1, 1},
                       .round = kArithmetic.alone + kStreaming.alone};
};

TEST_F(ArbiterTest, AProvisionalPlanHoldsForASecondAndOneFullSearchFollows) {
  const std::vector<Ending> endings = run_for(5s);
  ASSERT_EQ(endings.size(), 2U);
  EXPECT_TRUE(endings[0].verdict.is_provisional);
  EXPECT_GT(plan::throughput_of(endings[0].verdict.winner.progress), 1.4);
  EXPECT_FALSE(endings[1].verdict.is_provisional);
  EXPECT_GT(plan::throughput_of(endings[1].verdict.winner.progress), 1.8);
  EXPECT_GT(endings[1].at - endings[0].at, 1s);
  EXPECT_EQ(why_doubted, "");
}

TEST_F(ArbiterTest, AGainIsToBeRememberedBeforeTheSearchEnds) {
  ASSERT_EQ(run_for(500ms).size(), 1U);
  ASSERT_GT(verdicts.size(), 1U);
  EXPECT_TRUE(verdicts.front().is_provisional);
  EXPECT_GT(plan::merit_of(opened.contest, verdicts.front().winner.progress), std::log(0.5));
}

TEST_F(ArbiterTest, TheFullSearchCanComeAtOnce) {
  opened.contest.is_quick = false;
  const std::vector<Ending> endings = run_for(5s);
  ASSERT_EQ(endings.size(), 1U);
  EXPECT_FALSE(endings[0].verdict.is_provisional);
}

TEST_F(ArbiterTest, ARememberedPlanIsSearchedAgainOnlyIfItIsProvisional) {
  const std::vector<Ending> first_run = run_for(5s);
  remember(first_run.at(0).verdict);
  const std::vector<Ending> endings = run_for(5s);
  ASSERT_EQ(endings.size(), 1U);
  EXPECT_FALSE(endings[0].verdict.is_provisional);
  remember(first_run.at(1).verdict);
  EXPECT_EQ(run_for(5s).size(), 0U);
}

TEST_F(ArbiterTest, AProvisionalPlanThatFailsIsForgotten) {
  plan::SearchResult lucky = run_for(500ms).at(0).verdict;
  lucky.winner.progress = {2, 2};
  remember(lucky);
  run_for(1s);
  EXPECT_EQ(why_doubted, "the streams' work has changed");
  EXPECT_TRUE(plan::is_native(verdicts.back().winner.plan));
}

TEST_F(ArbiterTest, AProvisionalPlanStaysIfPlansAreFrozenOrAQueueIsDeep) {
  remember(run_for(500ms).at(0).verdict);
  EXPECT_EQ(run_for(5s, true).size(), 0U);
  opened.is_frozen = true;
  EXPECT_EQ(run_for(5s).size(), 0U);
}

}  // namespace
}  // namespace elastic::testing
