// The search for standing room, against made-up GPUs.

#include "plan/room.h"

#include <gtest/gtest.h>

#include <functional>

#include "tests/plan/groups.h"

namespace elastic::plan {
namespace {

constexpr Duration kNativeWait{900};

struct Effect {
  double progress;
  Duration wait;
};

Plan run(Group group, const std::function<Effect(device::Share)>& model, Duration native_wait = kNativeWait) {
  group.needs_room = true;
  std::vector<Trial> trials;
  NextTrial step = search(group, trials);
  for (; !step.trial.empty() && trials.size() < 100; step = search(group, trials)) {
    const Effect effect = is_native(step.trial) ? Effect{1, native_wait} : model(step.trial[0].share);
    trials.push_back({step.trial, step.thorough, Progress(step.trial.size(), effect.progress), effect.wait});
  }
  EXPECT_LE(trials.size(), 8U);
  return step.best;
}

TEST(Room, TheTenantKeepsTheLeastThatHoldsItsSpeed) {
  const Plan plan = run(group_of({8}), [](device::Share share) {
    return Effect{std::min(1.0, share.of_each / 64.0) * 0.98 * share.sms / 132, Duration(2.0 * share.of_each)};
  });
  EXPECT_EQ(plan[0].share, (device::Share{0, 132, 64}));
  EXPECT_TRUE(plan[0].leaves_room);
}

TEST(Room, AKernelThatNeedsEverySeatGivesUpAFewSms) {
  const Plan plan = run(group_of({8}), [](device::Share share) {
    return Effect{share.of_each / 256.0 * share.sms / 132, Duration(300)};
  });
  EXPECT_EQ(plan[0].share, (device::Share{0, 129, 256}));
}

TEST(Room, TenantsShareWhatTheyHold) {
  const Plan plan = run(group_of({8, 8}), [](device::Share share) {
    return Effect{share.of_each >= 64 && share.sms == 132 ? 1 : 0.5, Duration(100)};
  });
  EXPECT_EQ(plan[0].share.of_each, 64);
  EXPECT_EQ(plan[1].share.of_each, 64);
}

TEST(Room, StaysNativeUnlessTheGuestsClearlyGain) {
  EXPECT_TRUE(is_native(run(group_of({8}), [](device::Share) { return Effect{1, Duration(800)}; })));
  EXPECT_TRUE(is_native(run(group_of({8}), [](device::Share) { return Effect{0.9, Duration(20)}; })));
}

TEST(Room, ACapNeverShutsGuestsOut) {
  Group group = group_of({8, 8});
  for (Profile& tenant : group.tenants) tenant.goals.cap = 0.5;
  EXPECT_TRUE(is_native(run(group, [](device::Share) { return Effect{1, Duration(20'000)}; })));
}

TEST(Room, StaysNativeIfNoGuestCameWhileThatWasMeasured) {
  EXPECT_TRUE(is_native(run(
      group_of({8}),
      [](device::Share) {
        return Effect{1, Duration(20)};
      },
      Duration::max())));
}

}  // namespace
}  // namespace elastic::plan
