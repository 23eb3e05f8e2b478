#include "plan/formula.h"

#include <gmock/gmock.h>

#include "tests/plan/groups.h"

namespace elastic::plan {
namespace {

using ::testing::ElementsAre;

constexpr Resources kSm = {2048, 65536, 228 << 10, 32};
constexpr Resources kSmall = {128, 4096, 1 << 10, 1};
constexpr Resources kUsual = {256, 8192, 1 << 10, 1};
constexpr Resources kManyRegisters = {256, 32768, 1 << 10, 1};
constexpr Resources kMuchSharedMemory = {128, 4096, 57 << 10, 1};

/// Without `queued_blocks`, its grid fills the GPU.
Profile tenant_of(const Resources& block, std::uint32_t queued_blocks = 0) {
  Profile tenant{.occupancy = 32, .block = block, .queued = block, .offers = kLoop};
  for (std::size_t i = 0; i < block.size(); ++i) tenant.occupancy = std::min(tenant.occupancy, kSm[i] / block[i]);
  for (std::uint32_t& amount : tenant.queued) amount *= queued_blocks == 0 ? tenant.occupancy : queued_blocks;
  return tenant;
}

std::vector<std::uint32_t> seats_under(Policy policy, std::vector<Profile> tenants) {
  const Group group{std::move(tenants), 132, kSm};
  return seats_of(group, plan_by(*formula_of(policy), group));
}

TEST(Formulas, OnlyTheyHaveAFunction) {
  for (const Policy policy : {Policy::automatic, Policy::off, Policy::fixed}) EXPECT_EQ(formula_of(policy), nullptr);
}

TEST(Formulas, EqualGivesEachItsPartOfItsScarcestResource) {
  EXPECT_THAT(seats_under(Policy::equal, {tenant_of(kUsual), tenant_of(kManyRegisters)}), ElementsAre(4, 1));
  EXPECT_THAT(seats_under(Policy::equal, {tenant_of(kSmall), tenant_of(kUsual), tenant_of(kMuchSharedMemory)}),
              ElementsAre(5, 2, 1));
}

TEST(Formulas, EqualFollowsWeights) {
  Profile heavy = tenant_of(kUsual);
  heavy.goals.weight = 3;
  EXPECT_THAT(seats_under(Policy::equal, {heavy, tenant_of(kUsual)}), ElementsAre(6, 2));
}

TEST(Formulas, MedianLeavesRoomForTheMiddleKernel) {
  EXPECT_THAT(seats_under(Policy::median, {tenant_of(kSmall), tenant_of(kUsual), tenant_of(kManyRegisters)}),
              ElementsAre(14, 7, 1));
}

TEST(Formulas, MpmaxLeavesRoomForTheLargestOtherInEachResource) {
  EXPECT_THAT(seats_under(Policy::mpmax, {tenant_of(kSmall), tenant_of(kManyRegisters), tenant_of(kMuchSharedMemory)}),
              ElementsAre(8, 1, 3));
}

TEST(Formulas, QueuemoldScalesOnlyWhatIsOverbooked) {
  EXPECT_THAT(seats_under(Policy::queuemold, {tenant_of(kUsual, 3), tenant_of(kUsual, 5)}), ElementsAre(8, 8));
  EXPECT_THAT(seats_under(Policy::queuemold, {tenant_of(kUsual), tenant_of(kUsual)}), ElementsAre(4, 4));
  EXPECT_THAT(seats_under(Policy::queuemold, {tenant_of(kUsual), tenant_of(kUsual, 2)}), ElementsAre(6, 1));
}

TEST(Formulas, EachLeavesEveryTenantASeatAndKeepsCaps) {
  for (const Policy policy : {Policy::equal, Policy::median, Policy::mpmax, Policy::queuemold}) {
    Group group{std::vector(64, tenant_of(kManyRegisters)), 132, kSm};
    group.tenants[0].goals.cap = 0.1;
    group.tenants[1].offers = {};
    const Plan plan = plan_by(*formula_of(policy), group);
    EXPECT_EQ(plan[0].share, (device::Share{0, 26, 128}));
    EXPECT_FALSE(plan[1].is_elastic());
    EXPECT_EQ(plan[63].share, (device::Share{0, 132, 128}));
  }
}

}  // namespace
}  // namespace elastic::plan
