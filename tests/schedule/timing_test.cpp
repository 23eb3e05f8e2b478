#include "schedule/timing.h"

#include <gtest/gtest.h>

namespace elastic::schedule {
namespace {

using measure::GpuTime;
using measure::Note;

Note ending_at(double microseconds, bool took_turn = true) {
  return {.took_turn = took_turn, .marked = true, .end = GpuTime(microseconds)};
}

/// The survey has seen the second stream's launches end a microsecond after the first's.
std::vector<measure::Costs> surveyed() {
  std::vector<std::vector<Note>> notes(2);
  for (int round = 1; round < 5; ++round) {
    notes[0].push_back(ending_at(1000 * round));
    notes[1].push_back(ending_at(1000 * round + 1));
  }
  return measure::Costs::from_turns(notes);
}

TEST(Timing, TurnsThatNothingOverlappedReplaceTheSurveysEstimates) {
  registry::Turns turns;
  std::vector<measure::Costs> tenants = surveyed();
  {
    Timing timing(turns, {&tenants.front(), &tenants.back()});
    EXPECT_GT(turns.left, 0);
    for (int i = 1; i < 9; ++i) timing.add(1, ending_at(10 * i));
    timing.add(0, ending_at(95, false));
    for (int round = 1; !timing.is_complete(); ++round) {
      ASSERT_LT(round, 4);
      timing.add(0, ending_at(1000 * round));
      timing.add(1, ending_at(1000 * round + 400));
    }
    EXPECT_TRUE(timing.apply());
  }
  EXPECT_EQ(tenants[0].mean(), GpuTime(600));
  EXPECT_EQ(tenants[1].mean(), GpuTime(400));
  EXPECT_EQ(turns.left, 0);
}

TEST(Timing, TheEstimatesStayUnlessEveryStreamHadItsTurns) {
  registry::Turns turns;
  std::vector<measure::Costs> tenants = surveyed();
  Timing timing(turns, {&tenants.front(), &tenants.back()});
  for (int i = 1; i < 9; ++i) timing.add(1, ending_at(10 * i));
  turns.left = 0;
  timing.add(0, ending_at(2000, false));
  ASSERT_TRUE(timing.is_complete());
  EXPECT_FALSE(timing.apply());
  EXPECT_EQ(tenants[0].mean(), GpuTime(999));
  EXPECT_EQ(tenants[1].mean(), GpuTime(1));
}

TEST(Timing, AStreamThatHasTheGpuToItselfNeedsTwoStepsOrALongOne) {
  for (const auto& [launch, needed] : {std::pair(100, 9U), std::pair(10'000, 5U)}) {
    std::vector<Note> survey = {ending_at(0), ending_at(50'000), ending_at(100'000)};
    measure::Costs costs = measure::Costs::from_turns({survey}).front();
    costs.launches_per_step = 4;
    std::vector<Note> notes;
    while (!time_alone(costs, notes) && notes.size() < 20) notes.push_back(ending_at(launch * std::ssize(notes) * 1.0));
    EXPECT_EQ(notes.size(), needed);
    EXPECT_EQ(costs.mean(), GpuTime(launch));
  }
}

}  // namespace
}  // namespace elastic::schedule
