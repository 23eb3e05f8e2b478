#include "plan/division.h"

#include <gmock/gmock.h>

#include "plan/equal.h"

namespace elastic::plan {
namespace {

using device::Share;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using Kind = Division::Kind;

Contest contest_of(std::initializer_list<std::uint32_t> occupancies) {
  Contest contest{.sms = 132};
  for (const std::uint32_t occupancy : occupancies) contest.tenants.push_back({occupancy, true});
  return contest;
}

std::vector<std::uint32_t> seats_of(const Contest& contest, const Plan& plan) {
  std::vector<std::uint32_t> seats;
  seats.reserve(plan.size());
  for (std::size_t i = 0; i < plan.size(); ++i) {
    seats.push_back(device::seats_for(plan[i].share.of_each, contest.tenants[i].occupancy));
  }
  return seats;
}

TEST(Equal, GivesEachItsPartOfEverySm) {
  const Contest contest = contest_of({8, 2});
  const Plan plan = equal_plan(contest);
  EXPECT_EQ(plan[0].share, (Share{0, 132, 128}));
  EXPECT_THAT(seats_of(contest, plan), ElementsAre(4, 1));
}

TEST(Division, RoundingNeverOverfillsAnSmThatCanHoldEveryone) {
  const Contest contest = contest_of({8, 8, 8});
  EXPECT_THAT(seats_of(contest, equal_plan(contest)), ElementsAre(2, 3, 3));
  const Contest thirds = contest_of({3, 8});
  EXPECT_THAT(seats_of(thirds, equal_plan(thirds)), ElementsAre(1, 4));
}

TEST(Division, EveryTenantKeepsASeat) {
  const Contest contest = contest_of({1, 1, 2});
  EXPECT_THAT(seats_of(contest, equal_plan(contest)), ElementsAre(1, 1, 1));
}

TEST(Division, ANativeTenantTakesNoSeats) {
  Contest contest = contest_of({1, 8});
  contest.tenants[0].can_be_elastic = false;
  const Plan plan = equal_plan(contest);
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
  for (const Allotment& allotment : to_plan(contest, even_division(contest, Kind::sm_sets))) {
    EXPECT_EQ(allotment.share.sms, 1);
    EXPECT_LT(allotment.share.first_sm, 2);
  }
}

TEST(Division, AShiftLeavesTheOthersSomething) {
  EXPECT_THAT(shifted(even_division(contest_of({8, 8}), Kind::sm_sets), 0, 9).parts,
              ElementsAre(DoubleNear(15.0 / 16, 1e-9), DoubleNear(1.0 / 16, 1e-9)));
}

TEST(Allotment, AFullSizeLaunchServesAnyShareAndAnExactOneOnlyItsOwn) {
  const Allotment half{.share = {0, 132, 128}, .elastic = true};
  Allotment quarter = half;
  quarter.share.of_each = 64;
  EXPECT_TRUE(half.serves(quarter));
  EXPECT_FALSE(half.serves({}));
  Allotment exact = half;
  exact.exact = quarter.exact = true;
  EXPECT_TRUE(exact.serves(exact));
  EXPECT_FALSE(exact.serves(quarter));
}

}  // namespace
}  // namespace elastic::plan
