// From notes and CUPTI's records to costs and progress.

#include <gmock/gmock.h>

#include "measure/costs.h"
#include "measure/cupti.h"
#include "measure/stretch.h"
#include "measure/window.h"
#include "schedule/drift_detector.h"
#include "schedule/survey.h"
#include "schedule/tenants.h"
#include "schedule/timing.h"

namespace elastic::measure {
namespace {

using KernelPointer = std::shared_ptr<registry::Kernel>;
using testing::ElementsAre;

class WithKernels : public testing::Test {
 protected:
  const KernelPointer a = std::make_shared<registry::Kernel>();
  const KernelPointer b = std::make_shared<registry::Kernel>();
  const KernelPointer c = std::make_shared<registry::Kernel>();
};

Note unmarked(const KernelPointer& kernel, std::uint32_t blocks = 1024) { return {kernel, {{blocks}, {256}}}; }

Note ending(double microseconds, const KernelPointer& kernel = nullptr, std::uint32_t blocks = 1024) {
  Note note = unmarked(kernel, blocks);
  note.marked = true;
  note.end = GpuTime(microseconds);
  return note;
}

double cost_of(const Costs& costs, const Note& note) { return costs.of(note).value_or(GpuTime(-1)).count(); }

using CostsTest = WithKernels;

TEST_F(CostsTest, ATurnLastsFromTheLastEndInAnyStream) {
  const auto costs = Costs::from_turns({{ending(0, a), ending(400, a)}, {ending(300, b), ending(700, b)}});
  EXPECT_EQ(cost_of(costs[0], unmarked(a)), 100);
  EXPECT_EQ(cost_of(costs[1], unmarked(b)), 300);
  EXPECT_EQ(costs[0].of(unmarked(b)), std::nullopt);
}

TEST_F(CostsTest, ALaunchFromBeforeTheTurnsVoidsNoLaterOneThoughTheyAreCollectedTogether) {
  std::vector<std::vector<Note>> finished = {{ending(900, a)}, {ending(1000, b)}};
  for (int round = 0; round < 3; ++round) {
    finished[0].push_back(ending(1900 + 1200 * round, a));
    finished[1].push_back(ending(2200 + 1200 * round, b));
    finished[0].back().took_turn = finished[1].back().took_turn = true;
  }
  std::vector<schedule::Surveyed> tenants;
  for (Costs& costs : Costs::from_turns({{ending(0, a), ending(1200, a)}, {ending(1199, b)}}))
    tenants.push_back({costs});
  registry::Turns turns;
  schedule::Timing timing(turns, tenants);
  for_each_by_end(finished, [&](std::size_t stream, const Note& note) { timing.add(stream, note); });
  timing.apply(tenants);
  EXPECT_EQ(cost_of(tenants[0].costs, unmarked(a)), 900);
  EXPECT_EQ(cost_of(tenants[1].costs, unmarked(b)), 300);
}

TEST_F(CostsTest, NoLaunchTakesLongerAloneThanItsStreamTookForItInCompany) {
  std::vector<schedule::Surveyed> tenants;
  for (Costs& costs : Costs::from_turns({{ending(0, a), ending(1100, a)}, {ending(50, b), ending(1150, b)}}))
    tenants.push_back({costs});
  registry::Turns turns;
  schedule::Timing timing(turns, tenants);
  for (int round = 0; round < 3; ++round) {
    std::array notes = {ending(2300 * round, a), ending(2300 * round + 70, b)};
    for (std::size_t stream = 0; stream < notes.size(); ++stream) {
      notes[stream].took_turn = true;
      timing.add(stream, notes[stream]);
    }
  }
  timing.apply(tenants);
  EXPECT_EQ(cost_of(tenants[0].costs, unmarked(a)), 1100);
  EXPECT_EQ(cost_of(tenants[1].costs, unmarked(b)), 70);
}

TEST_F(CostsTest, NotesAfterTheLastMarkAreNotLost) {
  const std::vector<std::vector<Note>> finished = {
      {ending(900, a), unmarked(b)}, {unmarked(c), ending(500, b)}, {unmarked(a)}};
  std::vector<std::pair<std::size_t, bool>> visited;
  for_each_by_end(finished, [&](std::size_t stream, const Note& note) { visited.emplace_back(stream, note.marked); });
  EXPECT_EQ(visited, (decltype(visited){{1, false}, {1, true}, {0, true}, {0, false}, {2, false}}));
}

TEST_F(CostsTest, ATurnThatBeganOnAnIdleGpuIsLeftOut) {
  const auto costs = Costs::from_turns({{ending(0, a), ending(100, a), ending(9000, a), ending(9100, a)}});
  EXPECT_EQ(cost_of(costs[0], unmarked(a)), 100);
}

TEST_F(CostsTest, LaunchesBetweenTwoMarksShareTheTimeByThreads) {
  auto costs = Costs::from_turns({{ending(0, c), unmarked(a, 1024), ending(400, b, 3072)}}).front();
  EXPECT_EQ(cost_of(costs, unmarked(a, 1024)), 100);
  EXPECT_EQ(cost_of(costs, unmarked(b, 3072)), 300);
  EXPECT_EQ(costs.mean().count(), 200);
  EXPECT_EQ(costs.longest().count(), 300);
  EXPECT_EQ(costs.ranked().front()->kernel, b);
}

TEST_F(CostsTest, AnotherGridIsScaledFromOneThatWasSeen) {
  const auto costs = Costs::from_turns({{ending(0, a), ending(100, a, 1024), ending(300, a, 8192)}}).front();
  EXPECT_EQ(cost_of(costs, unmarked(a, 512)), 50);
  EXPECT_EQ(cost_of(costs, unmarked(a, 1536)), 150);
  EXPECT_EQ(cost_of(costs, unmarked(a, 32768)), 800);
}

class WindowTest : public testing::Test {
 protected:
  void add(std::size_t stream, std::initializer_list<double> ends, double work, bool counts = true) {
    for (const double end : ends) window.add(stream, ending(end), GpuTime(work), counts);
  }

  Window window{2};
};

TEST_F(WindowTest, ProgressIsWorkOverTheTimeInCommon) {
  add(0, {0, 100, 200, 300, 400}, 50);
  add(1, {150, 350, 550}, 150);
  const Reading reading = window.read().value();
  EXPECT_THAT(reading.progress, ElementsAre(0.5, 0.75));
  EXPECT_EQ(reading.length.count(), 250);
  EXPECT_EQ(reading.fewest_marks, 1);
}

TEST_F(WindowTest, IsEmptyUntilTheStreamsOverlap) {
  add(0, {0, 100}, 50);
  add(1, {100}, 50);
  EXPECT_FALSE(window.read());
  add(1, {200}, 50);
  EXPECT_FALSE(window.read());
  add(0, {200}, 50);
  EXPECT_TRUE(window.read());
}

TEST_F(WindowTest, UnmarkedWorkCountsAtTheNextMark) {
  add(0, {0, 100}, 100);
  add(1, {0}, 25);
  window.add(1, unmarked(nullptr), GpuTime(25), true);
  add(1, {100}, 25);
  EXPECT_THAT(window.read().value().progress, ElementsAre(1, 0.5));
}

TEST_F(WindowTest, ACycleOfUnlikeLaunchesCountsOnlyWhole) {
  window.set_cycle(1, 3);
  add(0, {0, 100, 200, 300, 400}, 100);
  add(1, {0, 100}, 58);
  add(1, {200}, 1);
  EXPECT_FALSE(window.read());
  add(1, {300}, 1);
  add(1, {400}, 58);
  const Reading reading = window.read().value();
  EXPECT_THAT(reading.progress, ElementsAre(1, 0.2));
  EXPECT_EQ(reading.fewest_marks, 3);
}

TEST_F(WindowTest, StartsAgainAfterAGapOrALaunchThatDoesNotCount) {
  add(0, {0, 100, 200, 300, 400}, 100);
  add(1, {0, 100}, 99);
  add(1, {200}, 99, false);
  add(1, {300}, 25);
  EXPECT_THAT(window.read().value().progress, ElementsAre(1, 0.25));
  Note after_gap = ending(400);
  after_gap.after_gap = true;
  window.add(1, after_gap, GpuTime(25), true);
  EXPECT_FALSE(window.read());
}

KernelRecord record(const char* name, double start, double end, std::uint32_t device = 0) {
  return {.name = name, .blocks = 64, .device = device, .start = GpuTime(start), .end = GpuTime(end)};
}

double alone(const std::vector<KernelRecord>& records) { return time_alone(records, "a", 64).count(); }

TEST(TimeAlone, IsTheMedianOfLaunchesOfThatKernelAndGrid) {
  EXPECT_EQ(alone({record("a", 0, 90), record("b", 90, 95), record("a", 100, 900), record("a", 900, 1000)}), 100);
  EXPECT_EQ(time_alone({record("a", 0, 90)}, "a", 65).count(), 0);
}

TEST_F(CostsTest, CuptisTimeBoundsOneFromTurnsButDoesNotReplaceIt) {
  a->context = std::make_shared<registry::Context>();
  a->context->gpu.threads_per_sm = 2048;
  registry::Tally tally;
  a->tally = &tally;
  KernelRecord seen = record(a->name().c_str(), 0, 1000);
  seen.demand.threads = 256;
  const auto after_records = [&](double turn, const KernelPointer& rivals_kernel) {
    Costs costs = Costs::from_turns({{ending(0, a, 64), ending(turn, a, 64)}}).front();
    const Costs rival = Costs::from_turns({{ending(0, rivals_kernel, 64), ending(1000, rivals_kernel, 64)}}).front();
    schedule::apply_records(costs, {seen}, false, std::array{&rival});
    return cost_of(costs, unmarked(a, 64));
  };
  EXPECT_EQ(after_records(1010, b), 1010);
  EXPECT_NEAR(after_records(2500, b), 1120, 0.01);
  EXPECT_EQ(after_records(2500, a), 2500);
}

TEST(TimeAlone, IsTheLeastBesideAnotherProcess) {
  EXPECT_EQ(time_alone({record("a", 0, 900), record("a", 900, 990), record("a", 990, 1890)}, "a", 64, true).count(),
            90);
}

TEST(TimeAlone, SplitsASlightOverlapAndDropsALargeOne) {
  EXPECT_EQ(alone({record("a", 0, 100), record("b", 96, 200)}), 98);
  EXPECT_EQ(alone({record("a", 0, 100), record("b", 50, 200)}), 0);
  EXPECT_EQ(alone({record("a", 0, 100), record("b", 50, 200, 1)}), 100);
}

TEST(TimeAlone, IgnoresALaunchThatWasStillRunning) { EXPECT_EQ(alone({record("a", 0, 70), record("a", 70, 0)}), 70); }

class SurveyTest : public WithKernels {
 protected:
  /// The streams take turns of 100 and 300 us, far more often than a survey needs.
  void take_turns(bool contended) {
    for (int turn = 0; turn < 100; ++turn) {
      survey.add(0, ending(400 * turn + 100, a));
      survey.add(1, ending(400 * turn + 400, b));
      survey.sample(contended);
    }
  }

  schedule::Survey survey{2};
};

TEST_F(SurveyTest, FindsTheCostsOfStreamsThatCompete) {
  EXPECT_FALSE(survey.is_complete());
  take_turns(true);
  EXPECT_TRUE(survey.is_complete());
  EXPECT_TRUE(survey.found_competition());
  EXPECT_EQ(cost_of(survey.costs()[0], unmarked(a)), 100);
  EXPECT_EQ(cost_of(survey.costs()[1], unmarked(b)), 300);
}

TEST_F(SurveyTest, StreamsThatNeverHaveWorkTogetherDoNotCompete) {
  take_turns(false);
  EXPECT_FALSE(survey.found_competition());
}

TEST_F(SurveyTest, WaitsForANewKernelToRepeat) {
  take_turns(true);
  survey.add(0, ending(50'000, c));
  EXPECT_FALSE(survey.is_complete());
}

TEST_F(SurveyTest, FindsACycleWhereverItBegins) {
  int launch = 0;
  for (const auto& kernel : {a, a, b, c, a, a, a, a, b, c, a, a}) {
    EXPECT_FALSE(survey.is_complete());
    survey.add(0, ending(++launch, kernel));
    survey.add(1, ending(++launch, a));
    survey.sample(true);
  }
  EXPECT_TRUE(survey.is_complete());
  EXPECT_EQ(survey.cycle_of(0), 6);
  EXPECT_EQ(survey.cycle_of(1), 1);
}

TEST_F(SurveyTest, StartsAgainAfterAnElasticLaunch) {
  take_turns(true);
  Note elastic = ending(50'000, a);
  elastic.assignment.elastic = true;
  survey.add(0, elastic);
  EXPECT_FALSE(survey.is_complete());
  EXPECT_EQ(survey.costs()[1].of(unmarked(b)), std::nullopt);
}

TEST_F(SurveyTest, IsHopelessIfOnlyOneStreamGetsAnywhere) {
  for (int launch = 0; launch < 20'000; ++launch) survey.add(0, ending(launch, a));
  EXPECT_TRUE(survey.is_hopeless());
  EXPECT_FALSE(survey.is_complete());
}

TEST(Window, ALaunchThatAnotherPlanHeldUpIsLeftOut) {
  Window window(2);
  for (const double end : {0, 1100, 1300, 1500}) window.add(0, ending(end), GpuTime(100), true);
  for (const double end : {1000, 1200, 1400, 1600}) window.add(1, ending(end), GpuTime(100), end > 1000);
  EXPECT_THAT(window.read().value_or(Reading{}).progress, ElementsAre(0.5, 0.5));
}

bool changes_with(const Reading& reading, const plan::Baseline& baseline) {
  schedule::DriftDetector drift_detector({0.8, 0.8}, baseline);
  EXPECT_FALSE(drift_detector.has_changed(reading));
  return drift_detector.has_changed(reading);
}

TEST(DriftDetector, APlanThatStillClearlyGainsOutlastsAFallOfTheClock) {
  EXPECT_FALSE(changes_with({{0.62, 0.8}}, {1}));
  EXPECT_TRUE(changes_with({{0.62, 0.8}}, {1.3}));
  EXPECT_TRUE(changes_with({{0.62, 0.8}}, {}));
  EXPECT_TRUE(changes_with({{0.5, 0.8}}, {1}));
  EXPECT_TRUE(changes_with({{1.0, 0.8}}, {1}));
}

TEST(DriftDetector, AGuestThatComesMoreSeldomThanACheckIsHeard) {
  schedule::DriftDetector drift_detector({1}, {1, GpuTime(900)});
  const Reading late{.progress = {1}, .waits = 1, .wait = GpuTime(20'000)};
  EXPECT_FALSE(drift_detector.has_changed(late));
  EXPECT_FALSE(drift_detector.has_changed({{1}}));
  EXPECT_TRUE(drift_detector.has_changed(late));
}

TEST(DriftDetector, GuestsMustNotWaitLongerThanNatively) {
  EXPECT_FALSE(changes_with({.progress = {0.8, 0.8}, .waits = 3, .wait = GpuTime(800)}, {1, GpuTime(900)}));
  EXPECT_TRUE(changes_with({.progress = {0.8, 0.8}, .waits = 3, .wait = GpuTime(1000)}, {1, GpuTime(900)}));
}

}  // namespace
}  // namespace elastic::measure
