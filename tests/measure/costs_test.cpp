// From notes and CUPTI's records to costs.

#include <gmock/gmock.h>

#include "measure/costs.h"
#include "measure/cupti.h"
#include "measure/stretch.h"
#include "schedule/cupti_window.h"
#include "schedule/timing.h"

namespace elastic::measure {
namespace {

using KernelPointer = std::shared_ptr<registry::Kernel>;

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
  std::vector<Costs> tenants = Costs::from_turns({{ending(0, a), ending(1200, a)}, {ending(1199, b)}});
  registry::Turns turns;
  schedule::Timing timing(turns, {&tenants.front(), &tenants.back()});
  for_each_by_end(finished, [&](std::size_t stream, const Note& note) { timing.add(stream, note); });
  timing.apply();
  EXPECT_EQ(cost_of(tenants[0], unmarked(a)), 900);
  EXPECT_EQ(cost_of(tenants[1], unmarked(b)), 300);
}

TEST_F(CostsTest, NoLaunchTakesLongerAloneThanItsStreamTookForItInCompany) {
  std::vector<Costs> tenants = Costs::from_turns({{ending(0, a), ending(1100, a)}, {ending(50, b), ending(1150, b)}});
  registry::Turns turns;
  schedule::Timing timing(turns, {&tenants.front(), &tenants.back()});
  for (int round = 0; round < 3; ++round) {
    std::array notes = {ending(2300 * round, a), ending(2300 * round + 70, b)};
    for (std::size_t stream = 0; stream < notes.size(); ++stream) {
      notes[stream].took_turn = true;
      timing.add(stream, notes[stream]);
    }
  }
  timing.apply();
  EXPECT_EQ(cost_of(tenants[0], unmarked(a)), 1100);
  EXPECT_EQ(cost_of(tenants[1], unmarked(b)), 70);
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

TEST_F(CostsTest, UnlikeWorkOnOneGridAddsUpToTheStep) {
  std::vector<Note> notes = {ending(0, a)};
  for (const double time : {100, 100, 700, 100, 100, 5000, 100, 100, 700, 100})
    notes.push_back(ending(notes.back().end.count() + time, a));
  EXPECT_EQ(cost_of(Costs::from_turns({notes}, {3}).front(), unmarked(a)), 300);
}

TEST_F(CostsTest, LaunchesSayNothingOfAGraphOfTheSameKernels) {
  Note node = unmarked(a);
  node.in_graph = true;
  EXPECT_EQ(Costs::from_turns({{ending(0, a), ending(100, a)}}).front().of(node), std::nullopt);
  EXPECT_EQ(cost_of(Costs::from_turns({{ending(0, b), node, ending(100, b)}}).front(), node), 50);
}

TEST_F(CostsTest, LaunchesBetweenTwoMarksShareTheTimeByThreads) {
  auto costs = Costs::from_turns({{ending(0, c), unmarked(a, 1024), ending(400, b, 3072)}}).front();
  EXPECT_EQ(cost_of(costs, unmarked(a, 1024)), 100);
  EXPECT_EQ(cost_of(costs, unmarked(b, 3072)), 300);
  EXPECT_EQ(costs.mean().count(), 200);
  EXPECT_EQ(costs.longest().count(), 300);
  EXPECT_EQ(costs.ranked().front()->kernel, b);
}

TEST_F(CostsTest, AGraphsKernelsCountAsOftenAsItLaunchesThem) {
  Note often = unmarked(a);
  often.repeats = 99;
  auto costs = Costs::from_turns({{ending(0, c), often, ending(1000, b)}}).front();
  EXPECT_EQ(costs.ranked().front()->alone, GpuTime(10));
  EXPECT_EQ(costs.ranked().front()->total(), GpuTime(990));
  EXPECT_EQ(cost_of(costs, often), 990);
  EXPECT_EQ(cost_of(costs, unmarked(b)), 10);
}

TEST_F(CostsTest, AnotherGridIsScaledFromOneThatWasSeen) {
  const auto costs = Costs::from_turns({{ending(0, a), ending(100, a, 1024), ending(300, a, 8192)}}).front();
  EXPECT_EQ(cost_of(costs, unmarked(a, 512)), 50);
  EXPECT_EQ(cost_of(costs, unmarked(a, 1536)), 150);
  EXPECT_EQ(cost_of(costs, unmarked(a, 32768)), 800);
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
    Costs rival = Costs::from_turns({{ending(0, rivals_kernel, 64), ending(1000, rivals_kernel, 64)}}).front();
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

}  // namespace
}  // namespace elastic::measure
