// The one lifecycle, for each kind of tenant.

#include <gmock/gmock.h>

#include "tests/plan/world.h"

namespace elastic::plan {
namespace {

using Event = Explain::Event;
using Attention = Measure::Attention;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class AnyGroup : public ::testing::TestWithParam<Scope>, protected World {
 protected:
  AnyGroup() {
    for (const std::uint32_t i : {0, 1}) {
      if (GetParam() == Scope::streams) add({0, i});
      if (GetParam() == Scope::processes) add({i, 7});
      if (GetParam() == Scope::branches) add({0, 7, i + 1});
    }
  }

  const Command& first() const { return actors[0].command; }
};

std::string name_of(const ::testing::TestParamInfo<Scope>& scope) {
  return std::array{"", "Streams", "Processes", "Branches"}[static_cast<std::size_t>(scope.param)];
}

INSTANTIATE_TEST_SUITE_P(Of, AnyGroup, ::testing::Values(Scope::streams, Scope::processes, Scope::branches), name_of);

TEST_P(AnyGroup, GoesThroughEachStageToAGainThatHolds) {
  ASSERT_TRUE(run_until(Stage::profiling));
  EXPECT_EQ(first().scope, GetParam());
  EXPECT_EQ(first().measure.attention, Attention::survey);
  ASSERT_TRUE(run_until(Stage::preparing));
  EXPECT_EQ(first().prepare.serial, actors[1].command.prepare.serial);
  EXPECT_EQ(first().prepare.times_alone, GetParam() == Scope::streams);
  ASSERT_TRUE(run_until(Stage::searching));
  EXPECT_TRUE(first().is_trial && first().assignment.is_native());
  EXPECT_EQ(first().measure.attention, Attention::close);
  run(3s);
  EXPECT_THAT(stages, ElementsAre(Stage::profiling, Stage::preparing, Stage::searching, Stage::settled));
  EXPECT_THAT(speeds(), ElementsAre(DoubleNear(0.9, 0.01), DoubleNear(0.9, 0.01)));
  EXPECT_EQ(first().measure.attention, Attention::loose);
  EXPECT_NEAR(first().progress, 0.9, 0.01);
  ASSERT_EQ(results.size(), 1U);
  EXPECT_EQ(results[0].winner.plan, plan());
}

TEST_P(AnyGroup, StaysNativeIfNothingGains) {
  gain_from_sharing = 0.8;
  ASSERT_TRUE(run_until(Stage::settled));
  EXPECT_GT(count(Event::tried), 3U);
  EXPECT_TRUE(is_native(plan()));
  EXPECT_EQ(first().queue, Queue::free);
}

TEST_P(AnyGroup, NeedsNoTrialOnceItHasMetUntilItsWorkChanges) {
  run(1s);
  restart();
  ASSERT_TRUE(run_until(Stage::preparing));
  EXPECT_TRUE(first().prepare.restores);
  EXPECT_FALSE(first().prepare.expected.is_native());
  run(1s);
  EXPECT_EQ(count(Event::tried), 0U);
  EXPECT_THAT(why(Event::settled), HasSubstr("remembered"));
  slowdown = 0.5;
  run(3s);
  EXPECT_THAT(why(Event::started_over), HasSubstr("work has changed"));
  EXPECT_GT(count(Event::tried), 3U);
  EXPECT_EQ(surveys, 6U);
}

TEST_P(AnyGroup, RunsNoTrialAndPreparesNothingIfATenantIsFrozen) {
  actors[1].tenant.is_frozen = true;
  run(1s);
  EXPECT_THAT(stages, ElementsAre(Stage::profiling, Stage::settled));
  EXPECT_TRUE(is_native(plan()));
}

TEST_P(AnyGroup, KeepsAFrozenPlanThatNoLongerDoesWhatItDid) {
  run(1s);
  const Plan learnt = plan();
  restart();
  actors[0].tenant.is_frozen = true;
  run(1s);
  slowdown = 0.5;
  run(2s);
  EXPECT_EQ(count(Event::started_over), 1U);
  EXPECT_EQ(count(Event::tried), 0U);
  EXPECT_EQ(plan(), learnt);
}

TEST_P(AnyGroup, TakesAFormulasPlanWithoutAskingTheStore) {
  snapshot.policy = Policy::equal;
  run(1s);
  EXPECT_THAT(stages, ElementsAre(Stage::profiling, Stage::preparing, Stage::settled));
  EXPECT_EQ(describe(plan()), "50% of 32 SMs, exact | 50% of 32 SMs, exact");
  EXPECT_EQ(first().queue, GetParam() == Scope::processes ? Queue::limited : Queue::free);
  EXPECT_TRUE(store.empty());
}

TEST_P(AnyGroup, PreparesNothingForShortKernels) {
  for (Actor& actor : actors) actor.kernel.has_long_kernels = false;
  run(1s);
  EXPECT_THAT(stages, ElementsAre(Stage::profiling, Stage::settled));
  EXPECT_THAT(why(Event::settled), HasSubstr("no kernel is long"));
}

TEST_P(AnyGroup, TriesNothingWithoutAnOffer) {
  for (Actor& actor : actors) actor.kernel.offers = {};
  run(1s);
  EXPECT_THAT(stages, ElementsAre(Stage::profiling, Stage::preparing, Stage::settled));
}

TEST_P(AnyGroup, WaitsUntilItsTenantsCompeteAndThereIsCredit) {
  actors[1].tenant.has_work = false;
  run(100ms);
  actors[1].tenant.has_work = true;
  snapshot.own_cost = 20ms;
  run(100ms);
  EXPECT_FALSE(commands.has_credit);
  EXPECT_THAT(stages, ElementsAre(Stage::idle));
  EXPECT_TRUE(run_until(Stage::profiling, 1s));
}

TEST_P(AnyGroup, IsLeftNativeIfItsTenantsSeldomHaveWorkTogether) {
  ASSERT_TRUE(run_until(Stage::profiling));
  actors[1].tenant.has_work = false;
  ASSERT_TRUE(run_until(Stage::settled));
  EXPECT_THAT(why(Event::settled), HasSubstr("do not keep each other waiting"));
  EXPECT_FALSE(run_until(Stage::searching, 1s));
  actors[1].tenant.has_work = true;
  EXPECT_TRUE(run_until(Stage::searching, 1s));
}

TEST_P(AnyGroup, MeasuresEachTrialOverSeveralStepsOfItsSlowestTenant) {
  actors[1].kernel.step = 40ms;
  ASSERT_TRUE(run_until(Stage::searching));
  for (int trial = 1; trial <= 4; ++trial) {
    const std::uint64_t before = actors[1].tenant.launches;
    for (int tick = 0; tick < 100'000 && std::cmp_less(count(Event::tried), trial); ++tick) run(kTick);
    // The first only begins the window.
    EXPECT_GE(actors[1].tenant.launches - before, 3U) << trial;
  }
}

TEST_P(AnyGroup, StartsOverWithNewGoalsButKeepsItsProfiles) {
  run(1s);
  actors[0].tenant.profile.goals.cap = 0.25;
  store.clear();
  run(2s);
  EXPECT_EQ(surveys, 2U);
  EXPECT_LE(plan()[0].share.sms * plan()[0].share.of_each, kSms * 256 / 4);
  EXPECT_FALSE(plan()[0].is_native());
}

class Streams : public ::testing::Test, protected World {
 protected:
  Streams() {
    add({0, 1});
    add({0, 2});
  }

  void make_closed() {
    for (Actor& actor : actors) actor.kernel = {.offers = {{{Mode::partition}}}, .step = 500us, .is_in_the_way = true};
    gain_from_partitions = 1.4;
  }

  /// One thread feeds closed kernels, and the first stream's are three times as long.
  void feed_unequally(Host how) {
    make_closed();
    host = how;
    actors[0].kernel.step = actors[0].kernel.mean_launch = 1500us;
    actors[1].kernel.mean_launch = 500us;
  }
};

TEST_F(Streams, GetAProvisionalPlanThatHoldsForASecondAndThenOneFullSearch) {
  snapshot.starts_quickly = true;
  ASSERT_TRUE(run_until(Stage::settled));
  EXPECT_LE(count(Event::tried), kQuickTrials + 1);
  EXPECT_GT(results.size(), 1U) << "a gain is remembered before the search ends";
  EXPECT_TRUE(results.back().is_provisional);
  const Plan provisional = plan();
  explanations.clear();
  EXPECT_FALSE(run_until(Stage::searching, 1s));
  ASSERT_TRUE(run_until(Stage::searching, 200ms));
  run(5s);
  EXPECT_FALSE(results.back().is_provisional);
  EXPECT_EQ(count(Event::settled), 1U);
  std::erase_if(explanations, [](const Explain& each) { return each.event != Event::tried; });
  EXPECT_TRUE(is_native(explanations.at(0).plan));
  EXPECT_EQ(explanations.at(1).plan, provisional);
}

TEST_F(Streams, AreShownToCuptiOnlyBeforeTheFullSearchIfTheirKernelsAreCompiled) {
  snapshot.starts_quickly = true;
  for (Actor& actor : actors) actor.kernel.lacks_records = true;
  ASSERT_TRUE(run_until(Stage::preparing));
  EXPECT_EQ(actors[0].command.prepare.records, Prepare::Records::if_waiting);
  ASSERT_TRUE(run_until(Stage::settled));
  ASSERT_TRUE(run_until(Stage::preparing));
  const Command& command = actors[0].command;
  EXPECT_TRUE(command.prepare.records == Prepare::Records::now && command.prepare.keeps_times &&
              command.assignment.is_native());
  ASSERT_TRUE(run_until(Stage::settled));
  EXPECT_FALSE(results.back().is_provisional);
}

TEST_F(Streams, OfLongStepsEarnTheirFullSearchEvenIfNothingGained) {
  snapshot.starts_quickly = true;
  gain_from_sharing = 0.8;
  for (Actor& actor : actors) actor.kernel.step = actor.kernel.mean_launch = 5ms;
  ASSERT_TRUE(run_until(Stage::settled));
  ASSERT_TRUE(is_native(plan()));
  EXPECT_FALSE(run_until(Stage::searching, kFullSearchAfterRounds * 10ms));
  EXPECT_TRUE(run_until(Stage::searching, 1s));
}

TEST_F(Streams, KeepAProvisionalPlanIfPlansAreFrozenOrAQueueIsDeep) {
  snapshot.starts_quickly = true;
  ASSERT_TRUE(run_until(Stage::settled));
  for (bool Tenant::*const flag : {&Tenant::has_deep_queue, &Tenant::is_frozen}) {
    restart();
    actors[0].tenant.*flag = true;
    EXPECT_FALSE(run_until(Stage::searching));
    actors[0].tenant.*flag = false;
  }
  restart();
  EXPECT_TRUE(run_until(Stage::searching));
}

TEST_F(Streams, ArePreparedAgainForTheFullSearchIfAnotherGroupHasReplacedTheirOffers) {
  snapshot.starts_quickly = true;
  ASSERT_TRUE(run_until(Stage::settled));
  for (Actor& actor : actors) {
    actor.tenant.profile.offers = {};
    actor.tenant.profile.prepared = 99;
  }
  ASSERT_TRUE(run_until(Stage::searching));
  ASSERT_TRUE(run_until(Stage::settled));
  EXPECT_FALSE(is_native(plan()));
}

TEST_F(Streams, ForgetAProvisionalPlanThatFails) {
  snapshot.starts_quickly = true;
  ASSERT_TRUE(run_until(Stage::settled));
  slowdown = 0.5;
  ASSERT_TRUE(run_until(Stage::profiling, 500ms));
  EXPECT_TRUE(is_native(results.back().winner.plan));
  ASSERT_TRUE(run_until(Stage::settled));
  EXPECT_FALSE(results.back().is_provisional);
}

TEST_F(Streams, ThatHaveMetNeedNoWholeSurvey) {
  run(1s);
  restart();
  for (Actor& actor : actors) actor.ticks_to_survey = 4000;
  EXPECT_TRUE(run_until(Stage::settled, 5ms));
}

TEST_F(Streams, ThatPartGetTheirPlanBackAtOnce) {
  run(1s);
  const Plan settled = plan();
  actors[1].tenant.is_gone = true;
  run(10s);
  EXPECT_TRUE(commands.list.empty());
  actors[1].tenant.is_gone = false;
  run(kTick);
  EXPECT_EQ(plan(), settled);
  run(1s);
  EXPECT_EQ(count(Event::started_over), 0U);
}

TEST_F(Streams, KeepTheirProfilesInNewCompanyUnlessTheyRunOtherKernels) {
  run(1s);
  actors[1].runs_other_kernels = true;
  add({0, 3});
  ASSERT_TRUE(run_until(Stage::searching));
  EXPECT_EQ(actors[0].tenant.profile.serial, 1U);
  EXPECT_GT(actors[1].tenant.profile.serial, 2U);
}

TEST_F(Streams, KeepTheirPlanWhenAnotherGroupTimesThemAgain) {
  run(1s);
  actors[0].tenant.profile.step *= 2;
  run(1s);
  EXPECT_EQ(count(Event::started_over), 0U);
}

TEST_F(Streams, LoseAPlanUnderWhichOneFinishesNothing) {
  run(1s);
  actors[1].is_stuck = true;
  run(50ms);
  EXPECT_THAT(why(Event::started_over), HasSubstr("no progress"));
  EXPECT_TRUE(is_native(plan()));
}

TEST_F(Streams, KeepItIfOnlyThePlannerWasHeldUp) {
  run(1s);
  snapshot.now += 50ms;
  run(1s);
  EXPECT_EQ(count(Event::started_over), 0U);
}

TEST_F(Streams, ThatCannotBeSurveyedAreLeftAloneForLongerAndLonger) {
  actors[0].kernel.step = actors[0].kernel.mean_launch = 10us;
  actors[1].is_stuck = true;
  std::vector<double> rests;
  for (int attempt = 0; attempt < 3; ++attempt) {
    ASSERT_TRUE(run_until(Stage::profiling, 10s));
    snapshot.own_cost = 80ms;
    ASSERT_TRUE(run_until(Stage::backed_off));
    EXPECT_EQ(actors[0].command.measure.attention, Attention::rest);
    const Time start = snapshot.now;
    while (actors[0].command.stage == Stage::backed_off && snapshot.now < start + 100s) run(kTick);
    rests.push_back((snapshot.now - start) / 1s);
  }
  EXPECT_THAT(rests, ElementsAre(1, 2, 4));
  EXPECT_THAT(why(Event::backed_off), HasSubstr("costs too much"));
}

TEST_F(Streams, ThatKeepPartingAreNotMadeToTakeTurnsForEver) {
  for (Actor& actor : actors) actor.ticks_to_prepare = 1000;
  for (int parting = 0; parting < kMostInterruptions; ++parting) {
    ASSERT_TRUE(run_until(Stage::preparing));
    EXPECT_TRUE(actors[0].command.prepare.times_alone);
    actors[1].tenant.is_gone = true;
    run(kTick);
    actors[1].tenant.is_gone = false;
  }
  ASSERT_TRUE(run_until(Stage::preparing));
  EXPECT_FALSE(actors[0].command.prepare.times_alone);
}

TEST_F(Streams, AreNotJudgedWhileTheirPartitionsAreBeingMade) {
  make_closed();
  setup = Setup::pending;
  run(1s);
  EXPECT_EQ(count(Event::tried), 1U);
  EXPECT_TRUE(plan()[0].is_confined() && actors[0].command.best.is_native());
  setup = Setup::ready;
  ASSERT_TRUE(run_until(Stage::settled));
  EXPECT_TRUE(plan()[0].is_confined());
  setup = Setup::refused;
  run(2 * kTick);
  EXPECT_THAT(why(Event::started_over), HasSubstr("partitions could not be had"));
}

TEST_F(Streams, SayWhyTheyGainNothingAndTryAgainOnceNothingWaits) {
  make_closed();
  const auto offers = actors[0].kernel.offers;
  for (Actor& actor : actors)
    std::tie(actor.tenant.may_wait, actor.kernel.offers) = std::pair(true, decltype(offers)());
  ASSERT_TRUE(run_until(Stage::settled));
  EXPECT_EQ(actors[0].command.cause, Cause::waiting_work);
  for (Actor& actor : actors) std::tie(actor.tenant.may_wait, actor.kernel.offers) = std::pair(false, offers);
  run(2s);
  EXPECT_FALSE(partitions_of(plan()).empty());
  EXPECT_EQ(actors[0].command.cause, Cause::none);
}

TEST_F(Streams, StayNativeIfPartitionsNeverCome) {
  make_closed();
  setup = Setup::overdue;
  ASSERT_TRUE(run_until(Stage::settled));
  EXPECT_TRUE(is_native(plan()));
  EXPECT_EQ(actors[0].command.cause, Cause::no_better_plan);
}

TEST_F(Streams, ThatOneThreadFeedsInTurnGetSharesByTheirWork) {
  feed_unequally(Host::in_turn);
  ASSERT_TRUE(run_until(Stage::settled));
  EXPECT_NEAR(plan()[0].share.sms, 24, 2);
  run(3s);
  EXPECT_EQ(count(Event::started_over), 0U) << "its trial showed what lasts";
}

TEST_F(Streams, ThatOneThreadPollsAreNotTied) {
  feed_unequally(Host::polling);
  ASSERT_TRUE(run_until(Stage::settled));
  EXPECT_NEAR(plan()[0].share.sms, 16, 2);
}

TEST_F(Streams, HoldTheirThreadsOnlyWhileAPlanIsNear) {
  for (Actor& actor : actors) actor.ticks_to_prepare = 1000;
  const Command& command = actors[0].command;
  ASSERT_TRUE(run_until(Stage::preparing));
  EXPECT_EQ(command.queue, Queue::limited);
  run(kLongestHeldPreparation);
  EXPECT_EQ(command.queue, Queue::free) << "the compiler is at work";
  ASSERT_TRUE(run_until(Stage::searching));
  EXPECT_EQ(command.queue, Queue::limited);
  actors[1].tenant.is_gone = true;
  run(kTick);
  actors[1].tenant.is_gone = false;
  run(kTick);
  EXPECT_TRUE(command.is_trial && command.queue == Queue::free) << "their queues end by themselves";
}

TEST_F(Streams, ThatGainNothingLoseLittleFromTheStart) {
  gain_from_sharing = 0.2;
  for (Actor& actor : actors) actor.kernel.offers = {{{Mode::loop}, {Mode::partition}}};
  gain_from_partitions = 0.7;
  run(1s);
  EXPECT_GT(count(Event::tried), 2U);
  EXPECT_GT((actors[0].tenant.launches + actors[1].tenant.launches) * actors[0].kernel.step, 970ms);
}

TEST_F(Streams, AreComparedWithNativeAgainNowAndThen) {
  ASSERT_TRUE(run_until(Stage::settled));
  explanations.clear();
  EXPECT_FALSE(run_until(Stage::searching, kSearchAgainAfter));
  ASSERT_TRUE(run_until(Stage::searching));
  ASSERT_TRUE(run_until(Stage::settled));
  EXPECT_TRUE(is_native(std::ranges::find(explanations, Event::tried, &Explain::event)->plan));
}

TEST_F(Streams, KeepTheirPlanWhileASecondSearchWaitsForCredit) {
  make_closed();
  ASSERT_TRUE(run_until(Stage::settled));
  const Plan settled = plan();
  ASSERT_TRUE(run_until(Stage::searching, 2 * kSearchAgainAfter));
  snapshot.own_cost = 1min;
  run(100ms);
  EXPECT_TRUE(!actors[0].command.is_trial && plan() == settled);
  EXPECT_TRUE(run_until(Stage::settled));
}

TEST_F(Streams, AreNotChargedForTimeInWhichTheirProcessStoodStill) {
  ASSERT_TRUE(run_until(Stage::searching));
  while (is_native(plan())) run(kTick);
  run(2ms);
  snapshot.now += 10s;
  run(2ms);
  EXPECT_TRUE(commands.has_credit);
}

TEST_F(Streams, OfTinyLaunchesRestUntilANewKernelComes) {
  for (Actor& actor : actors) actor.kernel = {.step = 500us, .mean_launch = 5us};
  ASSERT_TRUE(run_until(Stage::settled));
  const Attention& attention = actors[0].command.measure.attention;
  int followed = 0;
  for (int turn = 0; turn < 2000; ++turn) {
    run(10ms);
    if (attention != Attention::rest) ++followed;
  }
  EXPECT_NEAR(followed, 40, 5) << "four checks";
  ASSERT_EQ(attention, Attention::rest);
  actors[1].tenant.has_new_kernel = true;
  run(kTick);
  EXPECT_EQ(attention, Attention::loose);
}

TEST_F(Streams, OfTinyLaunchesRestBeforeTheirFullSearchToo) {
  snapshot.starts_quickly = true;
  gain_from_sharing = 0.8;
  for (Actor& actor : actors) actor.kernel.mean_launch = 5us;
  ASSERT_TRUE(run_until(Stage::settled));
  ASSERT_TRUE(results.back().is_provisional);
  EXPECT_EQ(actors[0].command.measure.attention, Attention::rest);
  EXPECT_TRUE(run_until(Stage::searching, 1500ms));
}

TEST_F(Streams, ThatStayNativeAreNotSearchedAgainForEachChangeOfSpeed) {
  gain_from_sharing = 0.8;
  ASSERT_TRUE(run_until(Stage::settled));
  for (int phase = 0; phase < 40; ++phase) {
    slowdown = phase % 2 == 0 ? 1 : 0.7;
    run(500ms);
  }
  EXPECT_EQ(count(Event::started_over), 1U);
  actors[0].runs_other_kernels = true;
  EXPECT_TRUE(run_until(Stage::profiling, 400ms));
}

TEST_F(Streams, OfLowerPriorityLeaveRoomOnlyIfTheirBlocksAreLong) {
  actors[0].tenant.is_outranked = true;
  actors[1].tenant.priority = -1;
  run(1s);
  EXPECT_THAT(stages, ElementsAre(Stage::profiling, Stage::settled));
  restart();
  actors[0].kernel.has_long_blocks = true;
  run(3s);
  EXPECT_TRUE(plan()[0].leaves_room && plan()[1].is_native());
  EXPECT_EQ(actors[1].command.role, Role::latency);
  EXPECT_EQ(actors[1].command.measure.between_waits, kBetweenWaits);
}

class Processes : public ::testing::Test, protected World {
 protected:
  Processes() {
    add({0, 1});
    add({5, 1});
  }

  /// For how many milliseconds of so many the first is paused.
  double pauses_within(Duration length) {
    Duration paused{};
    for (Duration passed{}; passed < length; passed += kTick) {
      run(kTick);
      if (actors[0].command.queue == Queue::paused) paused += kTick;
    }
    return paused / 1ms;
  }
};

TEST_F(Processes, HaveAWeightEachHoweverManyStreamsTheyUse) {
  snapshot.policy = Policy::equal;
  actors[1].tenant.process_weight = 3;
  add({0, 2});
  run(100ms);
  EXPECT_EQ(describe(plan()), "12% of 32 SMs, exact | 75% of 32 SMs, exact | 12% of 32 SMs, exact");
}

TEST_F(Processes, OfTinyLaunchesRestUnderANativePlan) {
  for (Actor& actor : actors) actor.kernel = {.step = 500us, .mean_launch = 5us};
  ASSERT_TRUE(run_until(Stage::settled));
  for (const Actor& actor : actors) EXPECT_EQ(actor.command.measure.attention, Attention::rest);
}

TEST_F(Processes, LeaveRoomForOneOfTheLatencyClass) {
  actors[1].tenant.is_urgent = true;
  run(3s);
  EXPECT_EQ(actors[0].command.stage, Stage::settled);
  EXPECT_TRUE(plan()[0].leaves_room);
  EXPECT_GE(speeds()[0], 0.96);
  EXPECT_TRUE(actors[1].command.role == Role::latency && actors[1].command.is_planned());
  EXPECT_EQ(plan()[1].mechanism, Mode::priority);
}

TEST_F(Processes, AreConfinedOnlyWhileNoneMayWait) {
  for (Actor& actor : actors) actor.kernel = {.offers = {{{Mode::partition}}}, .step = 500us, .is_in_the_way = true};
  gain_from_partitions = 1.4;
  run(2s);
  ASSERT_TRUE(plan()[0].is_confined());
  // It need not be busy.
  Tenant& third = add({6, 1}).tenant;
  third.is_gone = third.may_wait = true;
  for (int tick = 0; tick < 4000; ++tick) {
    run(kTick);
    ASSERT_TRUE(is_native(plan()));
  }
  EXPECT_EQ(actors[0].command.stage, Stage::settled);
}

TEST_F(Processes, AreTimedOneByOneWhileTheOtherHasPausedAndDrained) {
  for (Actor& actor : actors) actor.kernel.lacks_times = actor.kernel.is_in_the_way = true;
  actors[1].tenant.queued = 3;
  run(20ms);
  EXPECT_EQ(actors[1].command.queue, Queue::paused);
  EXPECT_EQ(actors[0].command.measure.attention, Attention::survey);
  actors[1].tenant.queued = 0;
  run(kTick);
  EXPECT_EQ(actors[0].command.measure.attention, Attention::alone);
  run(kTick);
  EXPECT_EQ(actors[0].command.queue, Queue::paused);
  EXPECT_EQ(actors[1].command.measure.attention, Attention::alone);
  ASSERT_TRUE(run_until(Stage::settled));
  EXPECT_FALSE(is_native(plan()));
}

TEST_F(Processes, PauseOnlyForABoundedTimeToBeTimed) {
  for (Actor& actor : actors) actor.kernel.is_in_the_way = true;
  actors[1].kernel.lacks_times = true;
  actors[0].tenant.queued = 3;
  double paused = 0;
  for (int burst = 0; burst < 15; ++burst) {
    paused += pauses_within(100ms);
    actors[1].tenant.is_gone = true;
    run(kTick);
    actors[1].tenant.is_gone = false;
  }
  EXPECT_NEAR(paused, kLongestPause / 1ms, 40);
  run(kTick);
  EXPECT_GT(actors[0].command.stage, Stage::profiling);
}

TEST_F(Processes, ThatMayWaitAreNotPausedToBeTimed) {
  for (Actor& actor : actors) actor.kernel.lacks_times = actor.kernel.is_in_the_way = true;
  actors[0].tenant.may_wait = true;
  EXPECT_EQ(pauses_within(1s), 0);
}

TEST_F(Processes, ThatCanAllBeRewrittenAreNeverConfined) {
  for (Actor& actor : actors) actor.kernel.offers = {{{Mode::loop}, {Mode::partition}}};
  ASSERT_TRUE(run_until(Stage::settled));
  for (const Explain& each : explanations) EXPECT_TRUE(partitions_of(each.plan).empty());
}

TEST_F(Processes, SixteenSettleAndNoneStarves) {
  for (std::uint64_t process = 6; process < 20; ++process) add({process, 1});
  ASSERT_TRUE(run_until(Stage::settled, 20s));
  EXPECT_GE(std::ranges::min(speeds()), 1.0 / 16);
}

TEST_F(Processes, PauseOnceUntilOneWithALongQueueFinishesSomething) {
  actors[1].is_stuck = true;
  EXPECT_NEAR(pauses_within(130ms), 100, 1);
  actors[1].is_stuck = false;
  actors[1].ticks_to_survey = 4000;
  EXPECT_LE(pauses_within(10ms), 2);
  actors[1].is_stuck = true;
  EXPECT_EQ(pauses_within(500ms), 0);
}

TEST_F(Processes, PauseForABoundedTime) {
  actors[1].is_stuck = true;
  EXPECT_NEAR(pauses_within(1500ms), kLongestPause / 1ms, 1);
}

TEST_F(Processes, WithLongStepsDoNotPause) {
  for (Actor& actor : actors) {
    actor.kernel.step = 50ms;
    actor.ticks_to_survey = 4000;
  }
  EXPECT_EQ(pauses_within(1s), 0);
}

TEST_F(Processes, GoOnWithoutOneThatCannotBeProfiledAndFreeItsQueue) {
  actors[1].is_stuck = true;
  add({0, 2});
  ASSERT_TRUE(run_until(Stage::settled, 3s));
  EXPECT_EQ(actors[0].command.scope, Scope::streams);
  EXPECT_TRUE(actors[1].command.stage == Stage::backed_off && actors[1].command.queue == Queue::free);
  EXPECT_FALSE(actors[1].command.is_planned());
  actors[1].is_stuck = false;
  run(2s);
  EXPECT_EQ(actors[0].command.scope, Scope::processes);
}

TEST_F(Processes, FormNoGroupWithOneThatIsGoneUnlessItGoesFirst) {
  actors[1].tenant.is_gone = true;
  run(kTick);
  EXPECT_TRUE(commands.list.empty());
  actors[1].tenant.priority = -1;
  run(kTick);
  EXPECT_TRUE(actors[0].command.needs_room);
}

TEST_F(Processes, GetNoMoreCommandsThanAMessageHolds) {
  for (std::uint64_t process = 6; process < 100; ++process) add({process, 1});
  actors.back().tenant.is_urgent = true;
  run(kTick);
  EXPECT_EQ(commands.list.size(), kMostTenantsOfProcesses);
}

TEST(Branches, LoseAStoredPlanThatHasBecomeSlowerThanNative) {
  World world;
  world.add({0, 1, 1});
  world.add({0, 1, 2});
  world.gain_from_sharing = 1.08;
  ASSERT_TRUE(world.run_until(Stage::settled));
  ASSERT_FALSE(is_native(world.plan()));
  world.restart();
  world.gain_from_sharing = 0.96;
  world.run(3s);
  EXPECT_THAT(world.why(Event::started_over), HasSubstr("no longer gains"));
  EXPECT_TRUE(is_native(world.plan()));
}

TEST(Planner, ForgetsTheGroupsThatPartedLongestAgo) {
  World world;
  world.add({0, 0});
  world.add({0, 1});
  ASSERT_TRUE(world.run_until(Stage::settled));
  for (std::size_t stream = 2; stream <= 2 * kMostGroups; ++stream) {
    for (const std::size_t partner : {stream, std::size_t{1}}) {
      world.actors[1].tenant.id.stream = partner;
      world.run(World::kTick);
    }
    ASSERT_EQ(world.actors[0].command.stage, Stage::settled) << stream;
  }
}

}  // namespace
}  // namespace elastic::plan
