#include "plan/division.h"

#include <gmock/gmock.h>

#include "tests/plan/contests.h"

namespace elastic::plan {
namespace {

using device::Share;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using Kind = Division::Kind;

Plan shared_plan(const Contest& contest) { return to_plan(contest, even_division(contest, Kind::shared_sms)); }

TEST(Division, GivesEachItsPartOfEverySm) {
  const Contest contest = contest_of({8, 2});
  const Plan plan = shared_plan(contest);
  EXPECT_EQ(plan[0].share, (Share{0, 132, 128}));
  EXPECT_THAT(seats_of(contest, plan), ElementsAre(4, 1));
}

TEST(Division, RoundingNeverOverfillsAnSmThatCanHoldEveryone) {
  const Contest contest = contest_of({8, 8, 8});
  EXPECT_THAT(seats_of(contest, shared_plan(contest)), ::testing::UnorderedElementsAre(2, 3, 3));
  const Contest thirds = contest_of({3, 8});
  EXPECT_THAT(seats_of(thirds, shared_plan(thirds)), ElementsAre(1, 4));
}

TEST(Division, EveryTenantKeepsASeat) {
  const Contest contest = contest_of({1, 1, 2});
  EXPECT_THAT(seats_of(contest, shared_plan(contest)), ElementsAre(1, 1, 1));
}

TEST(Division, ANativeTenantTakesNoSeats) {
  Contest contest = contest_of({1, 8});
  contest.tenants[0].can_be_elastic = false;
  const Plan plan = shared_plan(contest);
  EXPECT_FALSE(plan[0].elastic);
  EXPECT_EQ(plan[1].share.of_each, 128);
}

TEST(Division, SetsCoverTheSmsWithoutOverlap) {
  const Contest contest = contest_of({8, 8, 8});
  const Plan plan = to_plan(contest, shifted(even_division(contest, Kind::sm_sets), 1, 1.0 / 6));
  EXPECT_EQ(plan[0].share, (Share{0, 33, 256}));
  EXPECT_EQ(plan[1].share, (Share{33, 66, 256}));
  EXPECT_EQ(plan[2].share, (Share{99, 33, 256}));
}

TEST(Division, MoreTenantsThanSmsEachGetOne) {
  Contest contest{std::vector<Tenant>(5, {8, true}), 2};
  for (const Assignment& assignment : to_plan(contest, even_division(contest, Kind::sm_sets))) {
    EXPECT_EQ(assignment.share.sms, 1);
    EXPECT_LT(assignment.share.first_sm, 2);
  }
}

TEST(Division, AShiftLeavesTheOthersSomething) {
  EXPECT_THAT(shifted(even_division(contest_of({8, 8}), Kind::sm_sets), 0, 9).parts,
              ElementsAre(DoubleNear(15.0 / 16, 1e-9), DoubleNear(1.0 / 16, 1e-9)));
}

TEST(Division, AMixturePairsTheEndsOfAnOrderOnSetsOfSms) {
  const Contest contest = contest_of({8, 8, 8, 8});
  const Plan plan = to_plan(contest, mixture_of(contest, {2, 0, 3, 1}, 2));
  EXPECT_EQ(plan[2].share, (Share{0, 66, 128}));
  EXPECT_EQ(plan[1].share, (Share{0, 66, 128}));
  EXPECT_EQ(plan[0].share, (Share{66, 66, 128}));
  EXPECT_EQ(plan[3].share, (Share{66, 66, 128}));
}

TEST(Division, FitsOnlyIfEverySmSeatsAllOfItsTenants) {
  const Contest contest = contest_of({2, 2, 2, 2});
  EXPECT_FALSE(fits(contest, even_division(contest, Kind::shared_sms)));
  EXPECT_TRUE(fits(contest, mixture_of(contest, {0, 1, 2, 3}, 2)));
}

TEST(Division, PartsFollowWeightsAndWhatACapCutsOffGoesToTheOthers) {
  Contest contest = contest_of({8, 8, 8});
  contest.tenants[0].terms = {.weight = 4, .cap = 0.2};
  contest.tenants[1].terms = {.weight = 3};
  EXPECT_THAT(even_division(contest, Kind::sm_sets).parts,
              ElementsAre(DoubleNear(0.2, 1e-9), DoubleNear(0.6, 1e-9), DoubleNear(0.2, 1e-9)));
}

TEST(Division, NoPlanPassesACap) {
  for (const double cap : {0.01, 0.1, 0.3, 0.7}) {
    for (const Kind kind : {Kind::shared_sms, Kind::sm_sets}) {
      for (const std::uint32_t occupancy : {1, 3, 8, 32}) {
        Contest contest = contest_of({occupancy, 8});
        contest.tenants[0].terms.cap = cap;
        const double held = part_held(contest, 0, to_plan(contest, shifted(even_division(contest, kind), 0, 1))[0]);
        EXPECT_LE(held, cap);
        EXPECT_GE(held, cap / 2);
      }
    }
  }
}

TEST(Division, ResizedBlocksGiveFinerShares) {
  Contest contest = contest_of({2, 8});
  contest.tenants[0].resized_occupancy = 8;
  Division division = shifted(even_division(contest, Kind::shared_sms), 0, -0.375);
  EXPECT_EQ(to_plan(contest, division)[0].share.of_each, 128);
  division.manners[0].resized = true;
  EXPECT_EQ(to_plan(contest, division)[0].share.of_each, 32);
}

TEST(Assignment, SlicesServeOnlyTheShareThatTheyWereQueuedWith) {
  const Assignment half{.share = {0, 132, 128}, .elastic = true, .slices = Slices::usual};
  Assignment quarter = half;
  quarter.share.of_each = 64;
  EXPECT_TRUE(half.serves(half));
  EXPECT_FALSE(half.serves(quarter));
}

TEST(Assignment, AFullSizeLaunchServesAnyShareAndAnExactOneOnlyItsOwn) {
  const Assignment half{.share = {0, 132, 128}, .elastic = true};
  Assignment quarter = half;
  quarter.share.of_each = 64;
  EXPECT_TRUE(half.serves(quarter));
  EXPECT_FALSE(half.serves({}));
  Assignment exact = half;
  exact.exact = quarter.exact = true;
  EXPECT_TRUE(exact.serves(exact));
  EXPECT_FALSE(exact.serves(quarter));
}

}  // namespace
}  // namespace elastic::plan
