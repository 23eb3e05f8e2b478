#include "plan/division.h"

#include <gmock/gmock.h>

#include "tests/plan/groups.h"

namespace elastic::plan {
namespace {

using device::Share;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using Kind = Division::Kind;

Plan shared_plan(const Group& group) { return to_plan(group, even_division(group, Kind::shared_sms)); }

TEST(Division, GivesEachItsPartOfEverySm) {
  const Group group = group_of({8, 2});
  const Plan plan = shared_plan(group);
  EXPECT_EQ(plan[0].share, (Share{0, 132, 128}));
  EXPECT_THAT(seats_of(group, plan), ElementsAre(4, 1));
}

TEST(Division, RoundingNeverOverfillsAnSmThatCanHoldEveryone) {
  const Group group = group_of({8, 8, 8});
  EXPECT_THAT(seats_of(group, shared_plan(group)), ::testing::UnorderedElementsAre(2, 3, 3));
  const Group thirds = group_of({3, 8});
  EXPECT_THAT(seats_of(thirds, shared_plan(thirds)), ElementsAre(1, 4));
}

TEST(Division, EveryTenantKeepsASeat) {
  const Group group = group_of({1, 1, 2});
  EXPECT_THAT(seats_of(group, shared_plan(group)), ElementsAre(1, 1, 1));
}

TEST(Division, ANativeTenantTakesNoSeats) {
  Group group = group_of({1, 8});
  group.tenants[0].offers = {};
  const Plan plan = shared_plan(group);
  EXPECT_FALSE(plan[0].is_elastic());
  EXPECT_EQ(plan[1].share.of_each, 128);
}

TEST(Division, SetsCoverTheSmsWithoutOverlap) {
  const Group group = group_of({8, 8, 8});
  const Plan plan = to_plan(group, shifted(even_division(group, Kind::sm_sets), 1, 1.0 / 6));
  EXPECT_EQ(plan[0].share, (Share{0, 33, 256}));
  EXPECT_EQ(plan[1].share, (Share{33, 66, 256}));
  EXPECT_EQ(plan[2].share, (Share{99, 33, 256}));
}

TEST(Division, MoreTenantsThanSmsEachGetOne) {
  Group group{std::vector<Profile>(5, loops(8)), 2};
  for (const Assignment& assignment : to_plan(group, even_division(group, Kind::sm_sets))) {
    EXPECT_EQ(assignment.share.sms, 1);
    EXPECT_LT(assignment.share.first_sm, 2);
  }
}

TEST(Division, AShiftLeavesTheOthersSomething) {
  EXPECT_THAT(shifted(even_division(group_of({8, 8}), Kind::sm_sets), 0, 9).parts,
              ElementsAre(DoubleNear(15.0 / 16, 1e-9), DoubleNear(1.0 / 16, 1e-9)));
}

TEST(Division, AMixturePairsTheEndsOfAnOrderOnSetsOfSms) {
  const Group group = group_of({8, 8, 8, 8});
  const Plan plan = to_plan(group, mixture_of(group, {2, 0, 3, 1}, 2));
  EXPECT_EQ(plan[2].share, (Share{0, 66, 128}));
  EXPECT_EQ(plan[1].share, (Share{0, 66, 128}));
  EXPECT_EQ(plan[0].share, (Share{66, 66, 128}));
  EXPECT_EQ(plan[3].share, (Share{66, 66, 128}));
}

TEST(Division, FitsOnlyIfEverySmSeatsAllOfItsTenants) {
  const Group group = group_of({2, 2, 2, 2});
  EXPECT_FALSE(fits(group, even_division(group, Kind::shared_sms)));
  EXPECT_TRUE(fits(group, mixture_of(group, {0, 1, 2, 3}, 2)));
}

TEST(Division, PartsFollowWeightsAndWhatACapCutsOffGoesToTheOthers) {
  Group group = group_of({8, 8, 8});
  group.tenants[0].goals = {.weight = 4, .cap = 0.2};
  group.tenants[1].goals = {.weight = 3};
  EXPECT_THAT(even_division(group, Kind::sm_sets).parts,
              ElementsAre(DoubleNear(0.2, 1e-9), DoubleNear(0.6, 1e-9), DoubleNear(0.2, 1e-9)));
}

TEST(Division, NoPlanPassesACap) {
  for (const double cap : {0.01, 0.1, 0.3, 0.7}) {
    for (const Kind kind : {Kind::shared_sms, Kind::sm_sets}) {
      for (const std::uint32_t occupancy : {1, 3, 8, 32}) {
        Group group = group_of({occupancy, 8});
        group.tenants[0].goals.cap = cap;
        const double held = part_held(group, 0, to_plan(group, shifted(even_division(group, kind), 0, 1))[0]);
        EXPECT_LE(held, cap);
        EXPECT_GE(held, cap / 2);
      }
    }
  }
}

TEST(Division, ResizedBlocksGiveFinerShares) {
  Group group = group_of({2, 8});
  group.tenants[0].offers[0].resized_occupancy = 8;
  Division division = shifted(even_division(group, Kind::shared_sms), 0, -0.375);
  EXPECT_EQ(to_plan(group, division)[0].share.of_each, 128);
  division.manners[0].resized = true;
  EXPECT_EQ(to_plan(group, division)[0].share.of_each, 32);
}

TEST(Assignment, SlicesServeOnlyTheShareThatTheyWereQueuedWith) {
  const Assignment half{.share = {0, 132, 128}, .mechanism = Mode::slice};
  Assignment quarter = half;
  quarter.share.of_each = 64;
  EXPECT_TRUE(half.serves(half));
  EXPECT_FALSE(half.serves(quarter));
}

TEST(Assignment, AFullSizeLaunchServesAnyShareAndAnExactOneOnlyItsOwn) {
  const Assignment half{.share = {0, 132, 128}, .mechanism = Mode::loop};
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
