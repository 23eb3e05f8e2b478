// The search against made-up GPUs, each of which says what progress a plan gives.

#include "plan/search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>

namespace elastic::plan {
namespace {

constexpr std::uint32_t kSms = 128;

using Model = std::function<Progress(const Plan&)>;

double part_of(const Allotment& allotment) {
  return static_cast<double>(allotment.share.sms) * allotment.share.of_each / kSms / device::kWholeSm;
}

bool shares_sms(const Plan& plan) { return plan[0].share.of_each < device::kWholeSm; }

struct Found {
  Plan plan;
  std::size_t trials;
};

Contest contest_for(std::size_t tenants) { return {std::vector<Tenant>(tenants, {8, true}), kSms}; }

/// Natively the tenants take turns.
Found run(const Contest& contest, const Model& model, const Progress& native = {}) {
  const std::size_t tenants = contest.tenants.size();
  std::vector<Trial> trials;
  Step step = search(contest, trials);
  for (; !step.trial.empty() && trials.size() < 1000; step = search(contest, trials)) {
    const Progress turns = native.empty() ? Progress(tenants, 1.0 / static_cast<double>(tenants)) : native;
    trials.push_back({step.trial, step.thorough, is_native(step.trial) ? turns : model(step.trial)});
  }
  return {step.best, trials.size()};
}

Found run(std::size_t tenants, const Model& model, const Progress& native = {}) {
  return run(contest_for(tenants), model, native);
}

Progress in_proportion(const Plan& plan) {
  Progress progress(plan.size());
  std::ranges::transform(plan, progress.begin(), part_of);
  return progress;
}

TEST(Search, BeginsWithNativeAndPrefersItUntilSomethingIsMeasured) {
  const Step step = search({{{8, true}, {8, true}}, kSms}, {});
  EXPECT_TRUE(is_native(step.trial));
  EXPECT_TRUE(is_native(step.best));
}

TEST(Search, FindsALopsidedShareOfEverySm) {
  const Found found = run(2, [](const Plan& plan) {
    return shares_sms(plan) ? Progress{0.9 * plan[0].share.sms / kSms, part_of(plan[1])} : in_proportion(plan);
  });
  EXPECT_EQ(found.plan[0].share, (device::Share{0, kSms, 32}));
  EXPECT_EQ(found.plan[1].share, (device::Share{0, kSms, 224}));
  EXPECT_LE(found.trials, 14U);
}

TEST(Search, CrossesAPlateauToASingleBlock) {
  const Found found = run(2, [](const Plan& plan) {
    if (!shares_sms(plan)) return Progress{part_of(plan[0]), std::min(0.95, 3.5 * part_of(plan[1]))};
    return plan[0].share.of_each > 32 ? Progress{0.95, 0.53} : Progress{0.88, 0.95};
  });
  EXPECT_EQ(found.plan[0].share, (device::Share{0, kSms, 32}));
}

TEST(Search, FindsSmSetsWhenSharingStarvesOne) {
  const Found found = run(2, [](const Plan& plan) {
    return shares_sms(plan) ? Progress{0.95, 0.05} : Progress{part_of(plan[0]), std::min(1.0, 4 * part_of(plan[1]))};
  });
  EXPECT_EQ(found.plan[0].share, (device::Share{0, 96, 256}));
  EXPECT_EQ(found.plan[1].share, (device::Share{96, 32, 256}));
}

TEST(Search, FreesSomeSmsOfTheFasterTenant) {
  const Found found = run(2, [](const Plan& plan) {
    const double covered = static_cast<double>(plan[0].share.sms) / kSms;
    return shares_sms(plan) ? Progress{0.9 * covered, std::min(0.95, 0.65 + 3 * (1 - covered))} : in_proportion(plan);
  });
  EXPECT_EQ(found.plan[0].share.sms, 115);
  EXPECT_EQ(found.plan[1].share.sms, kSms);
}

TEST(Search, StaysNativeWhenNothingGains) { EXPECT_TRUE(is_native(run(2, in_proportion).plan)); }

TEST(Search, BuysFairnessButNotWithThroughput) {
  const auto with_throughput = [](double throughput) {
    return run(2, [=](const Plan&) { return Progress(2, throughput / 2); }, {0.97, 0.03}).plan;
  };
  EXPECT_FALSE(is_native(with_throughput(1.0)));
  EXPECT_TRUE(is_native(with_throughput(0.95)));
}

TEST(Search, ALuckyShortTrialDoesNotDecide) {
  int calls = 0;
  const auto lucky_once = [&](const Plan& plan) { return calls++ == 0 ? Progress{0.9, 0.9} : in_proportion(plan); };
  EXPECT_TRUE(is_native(run(2, lucky_once).plan));
}

TEST(Search, WeightsDivideAGpuThatSharingCannotStretch) {
  Contest contest = contest_for(2);
  contest.tenants[0].terms.weight = 3;
  EXPECT_NEAR(part_of(run(contest, in_proportion).plan[0]), 0.75, 0.07);
}

TEST(Search, ACapHoldsEvenWhereNativeWouldBeFaster) {
  Contest contest = contest_for(2);
  contest.tenants[1].terms.cap = 0.25;
  const auto model = [](const Plan& plan) {
    EXPECT_LE(part_of(plan[1]), 0.25);
    return Progress{part_of(plan[0]) / 2, part_of(plan[1]) / 2};
  };
  const Plan plan = run(contest, model).plan;
  EXPECT_EQ(part_of(plan[0]), 0.75);
  EXPECT_EQ(part_of(plan[1]), 0.25);
}

TEST(Search, ResizesBlocksWhereOnlyAFinerShareGains) {
  Contest contest = contest_for(2);
  contest.tenants[0] = {.occupancy = 2, .can_be_elastic = true, .resized_occupancy = 8};
  const Found found = run(contest, [](const Plan& plan) {
    return shares_sms(plan) ? Progress{0.9 * plan[0].share.sms / kSms, part_of(plan[1])} : in_proportion(plan);
  });
  EXPECT_TRUE(found.plan[0].resized);
  EXPECT_EQ(found.plan[0].share.of_each, 32);
}

TEST(Search, FindsTheBetterLengthOfSlice) {
  for (const Slices better : {Slices::shorter, Slices::usual, Slices::longer}) {
    Contest contest = contest_for(2);
    contest.tenants[1].is_sliced = true;
    const Plan plan = run(contest, [=](const Plan& tried) {
                        return Progress{0.7, tried[1].slices == better ? 0.8 : 0.7};
                      }).plan;
    EXPECT_EQ(plan[0].slices, Slices::none);
    EXPECT_EQ(plan[1].slices, better);
  }
}

TEST(Search, EndsUnderNoiseForAnyNumberOfTenants) {
  for (const std::size_t tenants : {2, 3, 8, 64}) {
    std::mt19937 random(tenants);
    const Found found = run(tenants, [&](const Plan&) {
      Progress progress(tenants);
      for (double& each : progress) each = std::uniform_real_distribution(0.0, 1.0)(random);
      return progress;
    });
    EXPECT_LE(found.trials, std::min<std::size_t>(12 * tenants, 48) + 3);
  }
}

}  // namespace
}  // namespace elastic::plan
