// The search for standing room, against made-up GPUs.

#include "plan/room.h"

#include <gtest/gtest.h>

#include <functional>

#include "tests/plan/contests.h"

namespace elastic::plan {
namespace {

constexpr Wait kNativeWait{900};

struct Effect {
  double progress;
  Wait wait;
};

Plan run(Contest contest, const std::function<Effect(device::Share)>& model, Wait native_wait = kNativeWait) {
  contest.has_guests = true;
  std::vector<Trial> trials;
  NextTrial step = search(contest, trials);
  for (; !step.trial.empty() && trials.size() < 100; step = search(contest, trials)) {
    const Effect effect = is_native(step.trial) ? Effect{1, native_wait} : model(step.trial[0].share);
    trials.push_back({step.trial, step.thorough, Progress(step.trial.size(), effect.progress), effect.wait});
  }
  EXPECT_LE(trials.size(), 8U);
  return step.best;
}

TEST(Room, TheTenantKeepsTheLeastThatHoldsItsSpeed) {
  const Plan plan = run(contest_of({8}), [](device::Share share) {
    return Effect{std::min(1.0, share.of_each / 64.0) * 0.98 * share.sms / 132, Wait(2.0 * share.of_each)};
  });
  EXPECT_EQ(plan[0].share, (device::Share{0, 132, 64}));
  EXPECT_TRUE(plan[0].leaves_room);
}

TEST(Room, AKernelThatNeedsEverySeatGivesUpAFewSms) {
  const Plan plan = run(contest_of({8}), [](device::Share share) {
    return Effect{share.of_each / 256.0 * share.sms / 132, Wait(300)};
  });
  EXPECT_EQ(plan[0].share, (device::Share{0, 129, 256}));
}

TEST(Room, TenantsShareWhatTheyHold) {
  const Plan plan = run(contest_of({8, 8}), [](device::Share share) {
    return Effect{share.of_each >= 64 && share.sms == 132 ? 1 : 0.5, Wait(100)};
  });
  EXPECT_EQ(plan[0].share.of_each, 64);
  EXPECT_EQ(plan[1].share.of_each, 64);
}

TEST(Room, StaysNativeUnlessTheGuestsClearlyGain) {
  EXPECT_TRUE(is_native(run(contest_of({8}), [](device::Share) { return Effect{1, Wait(800)}; })));
  EXPECT_TRUE(is_native(run(contest_of({8}), [](device::Share) { return Effect{0.9, Wait(20)}; })));
}

TEST(Room, ACapNeverShutsGuestsOut) {
  Contest contest = contest_of({8, 8});
  for (Tenant& tenant : contest.tenants) tenant.terms.cap = 0.5;
  EXPECT_TRUE(is_native(run(contest, [](device::Share) { return Effect{1, Wait(20'000)}; })));
}

TEST(Room, StaysNativeIfNoGuestCameWhileThatWasMeasured) {
  EXPECT_TRUE(is_native(run(
      contest_of({8}),
      [](device::Share) {
        return Effect{1, Wait(20)};
      },
      Wait::max())));
}

}  // namespace
}  // namespace elastic::plan
