// The search against made-up GPUs, each of which says what progress a plan gives.

#include "plan/search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "tests/plan/groups.h"

namespace elastic::plan {
namespace {

constexpr std::uint32_t kSms = 128;

using Model = std::function<Progress(const Plan&)>;

double part_of(const Assignment& assignment) {
  return static_cast<double>(assignment.share.sms) * assignment.share.of_each / kSms / device::kWholeSm;
}

bool shares_sms(const Plan& plan) { return plan[0].share.of_each < device::kWholeSm; }

struct Found {
  Plan plan;
  std::size_t trials;
  bool is_provisional;
};

Group group_for(std::size_t tenants) { return {std::vector<Profile>(tenants, loops(8)), kSms}; }

/// Natively the tenants take turns, and unless the model `knows_mixed` plans also if just one is native.
Found run(const Group& group, const Model& model, const Progress& native = {}, bool knows_mixed = false) {
  const std::size_t tenants = group.tenants.size();
  std::vector<Trial> trials;
  NextTrial step = search(group, trials);
  for (; !step.trial.empty() && trials.size() < 1000; step = search(group, trials)) {
    const Progress turns = native.empty() ? Progress(tenants, 1.0 / static_cast<double>(tenants)) : native;
    const bool takes_turns =
        knows_mixed ? is_native(step.trial) : std::ranges::any_of(step.trial, &Assignment::is_native);
    trials.push_back({step.trial, step.thorough, takes_turns ? turns : model(step.trial)});
  }
  return {step.best, trials.size(), step.is_provisional};
}

Found run(std::size_t tenants, const Model& model, const Progress& native = {}) {
  return run(group_for(tenants), model, native);
}

Progress in_proportion(const Plan& plan) {
  Progress progress(plan.size());
  std::ranges::transform(plan, progress.begin(), part_of);
  return progress;
}

TEST(Search, BeginsWithNativeAndPrefersItUntilSomethingIsMeasured) {
  const NextTrial step = search({{loops(8), loops(8)}, kSms}, {});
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

TEST(Search, LeavesATenantNativeWhereThatIsBest) {
  const auto model = [](const Plan& plan) {
    if (plan[0].is_elastic()) return Progress{0.95, 0.3};
    return Progress{0.95, plan[1].urgent ? std::min(0.95, 1.3 * part_of(plan[1])) : 0.1};
  };
  const Plan plan = run(group_for(2), model, {}, true).plan;
  EXPECT_TRUE(plan[0].is_native());
  EXPECT_EQ(part_of(plan[1]), 0.75);
}

Group closed_group() { return {std::vector<Profile>(2, {.offers = {{{Mode::partition}}}}), kSms}; }

TEST(Search, GivesClosedTenantsPartitionsThatTouchAndDoNotOverlap) {
  const Found found = run(closed_group(), [](const Plan& plan) {
    return Progress{part_of(plan[0]), std::min(1.0, 4 * part_of(plan[1]))};
  });
  const std::vector<SmRange> partitions = partitions_of(found.plan);
  ASSERT_EQ(partitions.size(), 2U);
  EXPECT_NEAR(partitions[1].count, 32, 3);
  EXPECT_EQ(partitions[0], (SmRange{0, partitions[1].first}));
  EXPECT_EQ(partitions[0].count + partitions[1].count, kSms);
  EXPECT_LE(found.trials, 11U);
}

/// Every plan but native makes `divided`. The first trial of native gives `first`, and the second `second`.
Plan winner_against(const Progress& divided, const Progress& first, const Progress& second,
                    const std::vector<double>& busy = {}) {
  const Group group = closed_group();
  std::vector<Trial> trials;
  NextTrial step = search(group, trials);
  for (; !step.trial.empty(); step = search(group, trials)) {
    const Progress& natively = step.thorough ? second : first;
    trials.push_back({.plan = step.trial,
                      .thorough = step.thorough,
                      .progress = is_native(step.trial) ? natively : divided,
                      .busy = busy});
  }
  return step.best;
}

TEST(Search, TakesNoGainThatIsWithinTheSpreadOfNativesOwnTrials) {
  EXPECT_FALSE(is_native(winner_against({0.45, 0.55}, {0.38, 0.57}, {0.37, 0.58})));
  EXPECT_TRUE(is_native(winner_against({0.45, 0.55}, {0.38, 0.57}, {0.29, 0.66})));
  EXPECT_FALSE(is_native(winner_against({0.5, 0.5}, {0.02, 0.9}, {0.2, 0.8}))) << "starvation is erratic";
}

TEST(Search, TakesNoGainOverANativeTrialThatWasDisturbed) {
  EXPECT_TRUE(is_native(winner_against({0.5, 0.5}, {0.39, 0.39}, {0.5, 0.5})));
}

TEST(Search, TriesNothingIfOnlyOneTenantOftenHasWork) {
  EXPECT_FALSE(is_native(winner_against({0.7, 0.7}, {0.5, 0.5}, {0.5, 0.5}, {0.4, 0.7})));
  EXPECT_TRUE(is_native(winner_against({0.7, 0.7}, {0.5, 0.5}, {0.5, 0.5}, {0.17, 0.7})));
}

/// A server that replays a graph, which natively gets a quarter of its speed beside a batch job.
Group models() {
  Group group{std::vector<Profile>(2, {.offers = {{{Mode::partition}, {Mode::priority}}}}), kSms};
  group.tenants[0].has_graphs = group.is_quick = true;
  return group;
}

TEST(Search, BesideAGraphOnlyTheTenantThatIsAheadIsConfined) {
  for (const bool has_large_clusters : {false, true}) {
    Group group = models();
    group.tenants[0].has_large_clusters = has_large_clusters;
    const auto model = [&](const Plan& plan) {
      EXPECT_FALSE(plan[0].is_confined());
      if (!plan[1].is_confined()) return Progress{0.45, 0.7};
      const bool fits_clusters = !has_large_clusters || plan[1].range().keeps_clusters;
      return Progress{(fits_clusters ? 1.6 : 1) * (1 - part_of(plan[1])), part_of(plan[1])};
    };
    const Plan plan = run(group, model, {0.25, 0.85}, true).plan;
    EXPECT_TRUE(plan[0].is_native());
    const SmRange range = plan[1].range();
    EXPECT_EQ(range.keeps_clusters, has_large_clusters);
    EXPECT_EQ(range.first + range.count, kSms);
    EXPECT_EQ(range.first % (has_large_clusters ? kClusterStep : kPartitionStep), 0U);
  }
}

TEST(Search, TheTenantThatIsBehindGetsPriorityWherePartitionsLose) {
  const auto model = [](const Plan& plan) {
    EXPECT_NE(plan[1].mechanism, Mode::priority);
    return partitions_of(plan).empty() ? Progress{0.5, 0.7} : Progress{0.4, 0.4};
  };
  EXPECT_EQ(describe(run(models(), model, {0.25, 0.85}, true).plan), "priority | native");
}

TEST(Search, AQuickSearchOfPartlyElasticTenantsIsThatOfClosedOnes) {
  Group group = models();
  for (Profile& tenant : group.tenants) {
    tenant.offers[2] = {Mode::loop};
    tenant.is_partly_elastic = true;
  }
  const auto model = [](const Plan& plan) {
    EXPECT_TRUE(std::ranges::none_of(plan, &Assignment::is_elastic));
    return partitions_of(plan).empty() ? Progress{0.5, 0.7} : Progress{0.4, 0.4};
  };
  EXPECT_EQ(describe(run(group, model, {0.25, 0.85}, true).plan), "priority | native");
}

TEST(Search, ATenantThatItsHostHoldsUpIsNotGivenMostOfTheGpu) {
  Group group = models();
  group.tenants[0].has_graphs = false;
  const auto model = [](const Plan& plan) {
    EXPECT_LE(plan[0].is_confined() ? part_of(plan[0]) : 0, 0.6);
    return Progress{0.18, plan[1].is_confined() ? 1.3 * part_of(plan[1]) : 0.7};
  };
  EXPECT_TRUE(is_native(run(group, model, {0.18, 0.7}, true).plan));
}

TEST(Search, FitsAPartitionToTheWavesOfItsKernel) {
  Group group = closed_group();
  group.tenants[0].blocks = 220;
  const auto model = [](const Plan& plan) {
    return Progress{2 / std::ceil(220.0 / plan[0].share.sms), std::min(1.0, 6 * part_of(plan[1]))};
  };
  EXPECT_EQ(run(group, model).plan[0].share.sms, 110);
}

TEST(Search, DoesNotFitAPartitionToOneKernelAmongMany) {
  Group group = models();
  group.tenants[1].blocks = 8;
  group.tenants[1].launch = 100us;
  group.tenants[1].step = 30ms;
  const auto model = [](const Plan& plan) {
    EXPECT_GE(part_of(plan[1].is_confined() ? plan[1] : Assignment{device::whole_gpu(kSms)}), 0.25);
    return plan[1].is_confined() ? Progress{1.1 * (1 - part_of(plan[1])), 1.1 * part_of(plan[1])} : Progress{0.4, 0.6};
  };
  EXPECT_TRUE(run(group, model, {0.25, 0.85}, true).plan[1].is_confined());
}

TEST(Search, OnlyALongLaunchLoopsInItsPartition) {
  Group group = closed_group();
  for (Profile& tenant : group.tenants) tenant.offers[1] = {Mode::loop};
  group.tenants[1].is_long = true;
  const Plan plan = run(group, [](const Plan& tried) { return Progress(2, tried[0].is_confined() ? 0.8 : 0.5); }).plan;
  EXPECT_TRUE(plan[0].is_confined() && !plan[0].grows);
  EXPECT_TRUE(plan[1].is_confined() && plan[1].grows);
}

TEST(Search, FallsBackOnSmSetsWherePartitionsDoNotTakeHold) {
  Group group = closed_group();
  for (Profile& tenant : group.tenants) tenant = {.occupancy = 8, .offers = {{{Mode::loop}, {Mode::partition}}}};
  const Plan plan = run(group, [](const Plan& tried) {
                      return Progress(2, tried[0].is_confined() ? 0 : (shares_sms(tried) ? 0.4 : 0.8));
                    }).plan;
  EXPECT_TRUE(plan[0].is_elastic() && !plan[0].is_confined() && !shares_sms(plan));
}

TEST(Search, ATenantThatCanDoNothingStaysNative) {
  EXPECT_EQ(run(Group{std::vector<Profile>(2), kSms}, in_proportion).trials, 1U);
}

TEST(Search, APlanThatDoesNotRepeatGivesWayToTheNextThatDoes) {
  std::vector<Plan> seen;
  const Plan plan = run(2, [&](const Plan& tried) {
                      if (!shares_sms(tried)) return Progress{1.2 * part_of(tried[0]), 1.2 * part_of(tried[1])};
                      const bool is_new = std::ranges::count(seen, tried) == 0;
                      seen.push_back(tried);
                      if (tried[0].share.of_each != device::kWholeSm / 2) return Progress{0.3, 0.3};
                      return is_new ? Progress{0.8, 0.8} : Progress{0.45, 0.95};
                    }).plan;
  EXPECT_FALSE(is_native(plan) || shares_sms(plan)) << describe(plan);
}

TEST(Search, AClearGainIsKeptThoughTheGpuSlowsDownBeforeTheFinal) {
  std::vector<Plan> seen;
  const auto model = [&](const Plan& tried) {
    const double speed = std::ranges::count(seen, tried) == 0 ? 1 : 0.72;
    seen.push_back(tried);
    return Progress{speed, 0.95};
  };
  EXPECT_FALSE(is_native(run(2, model, {1, 0.04}).plan));
}

TEST(Search, TenantsThatWaitForEachOtherGetWhatSpeedsUpTheirStep) {
  // The first has four times the work, so balance would give the GPU to the wrong one.
  const auto model = [](const Plan& plan) {
    const double steps = 1.3 * std::min(part_of(plan[0]) / 0.8, part_of(plan[1]) / 0.2);
    return Progress{0.8 * steps, 0.2 * steps};
  };
  EXPECT_NEAR(part_of(run(2, model, {0.8, 0.2}).plan[0]), 0.8, 0.06);
}

TEST(Search, KnownBottlenecksSaveTrials) {
  const auto unlike = [](const Plan& plan) {
    if (!shares_sms(plan)) return Progress{part_of(plan[0]), std::min(0.95, 3.5 * part_of(plan[1]))};
    return plan[0].share.of_each > 32 ? Progress{0.95, 0.53} : Progress{0.88, 0.95};
  };
  Group known = group_for(2);
  known.tenants[0].bottleneck = Bottleneck::issue;
  known.tenants[1].bottleneck = Bottleneck::memory;
  EXPECT_EQ(run(known, unlike).plan, run(2, unlike).plan);
  EXPECT_LT(run(known, unlike).trials, run(2, unlike).trials);

  known.tenants[1].bottleneck = Bottleneck::issue;
  const auto apart_only = [](const Plan& plan) {
    EXPECT_FALSE(shares_sms(plan));
    return in_proportion(plan);
  };
  EXPECT_EQ(run(known, apart_only, {0.97, 0.03}).trials, 4U);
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
  Group group = group_for(2);
  group.tenants[0].goals.weight = 3;
  EXPECT_NEAR(part_of(run(group, in_proportion).plan[0]), 0.75, 0.07);
}

TEST(Search, ACapHoldsEvenWhereNativeWouldBeFaster) {
  Group group = group_for(2);
  group.tenants[1].goals.cap = 0.25;
  const auto model = [](const Plan& plan) {
    EXPECT_LE(part_of(plan[1]), 0.25);
    return Progress{part_of(plan[0]) / 2, part_of(plan[1]) / 2};
  };
  const Plan plan = run(group, model, {}, true).plan;
  EXPECT_EQ(part_of(plan[0]), 0.75);
  EXPECT_EQ(part_of(plan[1]), 0.25);
}

TEST(Search, ResizesBlocksWhereOnlyAFinerShareGains) {
  Group group = group_for(2);
  group.tenants[0] = {.occupancy = 2, .offers = {{{Mode::loop, false, 8}}}};
  const Found found = run(group, [](const Plan& plan) {
    return shares_sms(plan) ? Progress{0.9 * plan[0].share.sms / kSms, part_of(plan[1])} : in_proportion(plan);
  });
  EXPECT_TRUE(found.plan[0].resized);
  EXPECT_EQ(found.plan[0].share.of_each, 32);
}

TEST(Search, TriesEveryMechanismThatIsOffered) {
  Group group = group_for(2);
  group.tenants[1].offers[1] = {Mode::slice};
  const Plan plan = run(group, [](const Plan& tried) {
                      return Progress{0.7, tried[1].mechanism == Mode::slice ? 0.8 : 0.7};
                    }).plan;
  EXPECT_EQ(plan[1].mechanism, Mode::slice);
}

TEST(Search, FindsTheBetterLengthOfSlice) {
  for (const Slices better : {kShortSlices, kUsualSlices, kLongSlices}) {
    Group group = group_for(2);
    group.tenants[1].offers = {{{Mode::slice}}};
    const Plan plan = run(group, [=](const Plan& tried) {
                        return Progress{0.7, tried[1].slices == better ? 0.8 : 0.7};
                      }).plan;
    EXPECT_EQ(plan[0].mechanism, Mode::loop);
    EXPECT_EQ(plan[1].slices, better);
  }
}

Group quick_group(double first_microseconds, double second_microseconds) {
  Group group = group_for(2);
  group.is_quick = true;
  group.tenants[0].launch = Duration(first_microseconds);
  group.tenants[1].launch = Duration(second_microseconds);
  return group;
}

std::string first_plan_of(const Group& group) {
  const std::vector<Trial> native = {{native_plan(group), false, {0.5, 0.5}}};
  return describe(search(group, native).trial);
}

TEST(QuickSearch, BeginsWithThePlanThatTheTimesSuggest) {
  EXPECT_EQ(first_plan_of(quick_group(900, 400)), "25% of 128 SMs, urgent | native");
  EXPECT_EQ(first_plan_of(quick_group(100, 300)), "native | 25% of 128 SMs, urgent");
  EXPECT_EQ(first_plan_of(quick_group(250, 100)), "25% of 128 SMs, exact, urgent | native");
  Group closed = quick_group(900, 400);
  closed.tenants[0].offers = {};
  EXPECT_EQ(first_plan_of(closed), "native | 50% of 128 SMs, exact, urgent");
  closed.tenants[0].launch = Duration(15);
  EXPECT_EQ(first_plan_of(closed), "native | 25% of 128 SMs, urgent");
}

TEST(QuickSearch, GivesNoWorkersToTheKernelThatComputesMore) {
  Group group = quick_group(900, 400);
  group.tenants[0].intensity = 30;
  group.tenants[1].intensity = 0.01;
  EXPECT_EQ(first_plan_of(group), "native | 50% of 128 SMs, urgent");
  std::swap(group.tenants[0].intensity, group.tenants[1].intensity);
  EXPECT_EQ(first_plan_of(group), "25% of 128 SMs, urgent | native");
}

TEST(QuickSearch, GivesHalfOfEachSmToALongerKernelWithShortBlocks) {
  Group group = quick_group(900, 400);
  group.tenants[0].intensity = 30;
  group.tenants[1].intensity = 0.01;
  const std::uint64_t wave = std::uint64_t{group.sms} * group.tenants[0].occupancy;
  group.tenants[0].blocks = 300 * wave;
  EXPECT_EQ(first_plan_of(group), "50% of 128 SMs, urgent | native");
  group.tenants[0].blocks = 200 * wave;
  EXPECT_EQ(first_plan_of(group), "native | 50% of 128 SMs, urgent");
}

TEST(QuickSearch, GoesByTimesWhereAnIntensityIsUnknown) {
  for (const std::size_t known : {0, 1}) {
    Group group = quick_group(900, 400);
    group.tenants[known].intensity = 0.01;
    EXPECT_EQ(first_plan_of(group), "25% of 128 SMs, urgent | native");
  }
}

TEST(QuickSearch, OnlyTurnsTheDialOfAPlanThatGainsGreatly) {
  const auto model = [](const Plan& plan) {
    EXPECT_TRUE(plan[0].is_elastic() && plan[1].is_native()) << describe(plan);
    return Progress{0.5 + 0.7 * part_of(plan[0]), 1 - 0.3 * part_of(plan[0])};
  };
  EXPECT_GT(part_of(run(quick_group(900, 400), model, {}, true).plan[0]), 0.3);
}

TEST(QuickSearch, TriesTheOtherWayRoundAfterALesserGain) {
  const auto model = [](const Plan& plan) {
    EXPECT_NE(plan[0].is_native(), plan[1].is_native()) << describe(plan);
    return plan[1].is_native() ? Progress{0.6, 0.8} : Progress{0.9, 0.72};
  };
  EXPECT_TRUE(run(quick_group(900, 400), model, {}, true).plan[0].is_native());
}

TEST(QuickSearch, GivesASixthTrialToTheDialWithTheMostThroughput) {
  const auto model = [](const Plan& plan) {
    if (plan[0].is_native()) return part_of(plan[1]) > 0.3 ? Progress{0.07, 0.96} : Progress{0.15, 0.91};
    if (!plan[1].is_native()) return in_proportion(plan);
    return part_of(plan[0]) < 0.3 ? Progress{0.31, 0.84} : Progress{0.52, 0.72};
  };
  const Found found = run(quick_group(900, 400), model, {}, true);
  EXPECT_EQ(found.trials, 6U);
  EXPECT_EQ(model(found.plan), (Progress{0.52, 0.72}));
}

TEST(QuickSearch, NeverTurnsADialUntilWorkersFillTheSm) {
  Group group = quick_group(900, 400);
  group.tenants[0].occupancy = 2;
  const auto model = [](const Plan& plan) {
    EXPECT_FALSE(plan[1].is_native() && part_of(plan[0]) == 1);
    return plan[1].is_native() ? Progress{0.35, 0.98} : Progress{0.2, 0.8};
  };
  EXPECT_EQ(describe(run(group, model, {0.2, 0.8}, true).plan), "50% of 128 SMs, urgent | native");
}

TEST(QuickSearch, EndsAtOnceIfThatPlanLeavesLittleToGain) {
  const Found found = run(
      quick_group(900, 400),
      [](const Plan&) {
        return Progress{0.95, 0.93};
      },
      {}, true);
  EXPECT_EQ(found.trials, 2U);
  EXPECT_EQ(describe(found.plan), first_plan_of(quick_group(900, 400)));
  EXPECT_TRUE(found.is_provisional);
}

TEST(QuickSearch, MeasurementOverrulesTheRuleWithinFiveTrials) {
  const auto apart = [](const Plan& plan) { return Progress{part_of(plan[0]), std::min(1.0, 4 * part_of(plan[1]))}; };
  const Found found = run(quick_group(900, 400), apart);
  EXPECT_LE(found.trials, 5U);
  EXPECT_FALSE(shares_sms(found.plan));
  EXPECT_GT(throughput_of(apart(found.plan)), 1.65);
  EXPECT_TRUE(is_native(run(quick_group(900, 400), in_proportion).plan));
}

TEST(QuickSearch, GivesUpNoMoreThroughputThanAFullOne) {
  const auto fair_but_slow = [](const Plan&) { return Progress(2, 0.484); };
  EXPECT_TRUE(is_native(run(quick_group(900, 400), fair_but_slow, {0.97, 0.03}, true).plan));
}

TEST(QuickSearch, IsNotForTenantsThatWaitForEachOtherOrHaveACap) {
  const auto tied = [](const Plan& plan) {
    const double steps = 1.3 * std::min(part_of(plan[0]) / 0.8, part_of(plan[1]) / 0.2);
    return Progress{0.8 * steps, 0.2 * steps};
  };
  Group group = quick_group(900, 400);
  const Found found = run(group, tied, {0.8, 0.2});
  EXPECT_FALSE(found.is_provisional);
  EXPECT_NEAR(part_of(found.plan[0]), 0.8, 0.06);
  group.tenants[1].goals.cap = 0.25;
  EXPECT_FALSE(run(group, in_proportion, {}, true).is_provisional);
}

TEST(Search, KeepsAnIncumbentInForceAndUntilItIsBeaten) {
  Group group = group_for(2);
  group.incumbent = {{.share = {0, 77, device::kWholeSm}, .mechanism = Mode::loop}, {}};
  EXPECT_EQ(search(group, {}).best, group.incumbent);
  const auto model = [&](const Plan& plan) { return Progress(2, plan == group.incumbent ? 0.8 : 0.6); };
  EXPECT_EQ(run(group, model, {}, true).plan, group.incumbent);
}

TEST(Search, EndsUnderNoiseForAnyNumberOfTenants) {
  for (const std::size_t tenants : {2, 3, 8, 64}) {
    std::mt19937 random(tenants);
    const Found found = run(tenants, [&](const Plan&) {
      Progress progress(tenants);
      for (double& each : progress) each = std::uniform_real_distribution(0.0, 1.0)(random);
      return progress;
    });
    EXPECT_LE(found.trials, std::min<std::size_t>(12 * tenants, 48) + 5);
  }
}

}  // namespace
}  // namespace elastic::plan
