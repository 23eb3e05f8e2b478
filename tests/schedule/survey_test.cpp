#include "schedule/survey.h"

#include <gmock/gmock.h>

#include <map>

namespace elastic::schedule {
namespace {

using measure::GpuTime;
using measure::Note;
using Finding = Survey::Finding;

/// A kernel for each letter.
Note note_of(char name, double end = 0, std::uint32_t blocks = 1024) {
  static std::map<char, std::shared_ptr<registry::Kernel>> kernels;
  if (!kernels[name]) kernels[name] = std::make_shared<registry::Kernel>();
  return {.kernel = kernels[name], .shape = {{blocks}, {256}}, .marked = true, .end = GpuTime(end)};
}

std::string times(int count, const std::string& text) { return count == 0 ? "" : text + times(count - 1, text); }

std::uint32_t step_of(const std::string& names) {
  std::vector<Note> notes;
  for (const char name : names) notes.push_back(note_of(name));
  return launches_per_step(notes).value_or(0);
}

TEST(Steps, AreFoundWhereverTheyBegin) {
  EXPECT_EQ(step_of("aaaaaaaaaa"), 1U);
  EXPECT_EQ(step_of("aabcaaaabcaa"), 6U);
  EXPECT_EQ(step_of("abbaabbaabba"), 4U);
  EXPECT_EQ(step_of(times(2, "e" + times(12, "qkvam") + "h")), 62U);
}

TEST(Steps, AreNotFoundInPartOfOne) {
  EXPECT_EQ(step_of("abcdefghijkl"), 0U);
  EXPECT_EQ(step_of("aabcaaaabca"), 0U);
  EXPECT_EQ(step_of(times(12, "qkvam") + "he"), 0U);
  EXPECT_EQ(step_of("abcdddddxaaaaaaaaxbbbbcccc"), 0U);
}

TEST(Steps, TolerateStrayLaunches) {
  const std::string step = "e" + times(4, "qkvam") + "h";
  EXPECT_EQ(step_of(step + "x" + step + step.substr(0, 7) + "y" + step.substr(7) + times(4, step)), 22U);
  EXPECT_EQ(step_of("abcxabc" + times(20, "abc")), 3U);
}

TEST(Steps, TolerateGridsThatChangeButTellApartThoseThatAlternate) {
  std::vector<Note> growing;
  std::vector<Note> alternating;
  for (std::uint32_t i = 0; i < 30; ++i) {
    growing.push_back(note_of("abc"[i % 3], 0, 100 + i));
    alternating.push_back(note_of('a', 0, i % 5 == 0 ? 9000 : 100));
  }
  EXPECT_EQ(launches_per_step(growing), 3U);
  EXPECT_EQ(launches_per_step(alternating), 5U);
}

class SurveyTest : public testing::Test {
 protected:
  /// The stream and its rival take turns of 100 and 300 us.
  std::vector<Finding> take_turns(int turns) {
    std::vector<Finding> findings;
    for (int turn = 0; turn < turns; ++turn) {
      survey.add(note_of('a', now += 100));
      survey.add_rivals(note_of('b', now += 300));
      findings.push_back(survey.look());
    }
    return findings;
  }

  Survey survey{true};
  double now = 0;
};

TEST_F(SurveyTest, GivesEarlyFindingsAndThenTheCosts) {
  const std::vector<Finding> findings = take_turns(12);
  EXPECT_EQ(std::ranges::count(findings, Finding::early), 3);
  EXPECT_EQ(std::ranges::count(findings, Finding::complete), 1);
  EXPECT_EQ(survey.costs().of(note_of('a')), GpuTime(100));
  EXPECT_EQ(survey.costs().of(note_of('b')), std::nullopt);
}

TEST_F(SurveyTest, TakesLongerIfTheLastOneMissedKernels) {
  survey = Survey(true, 24);
  EXPECT_THAT(take_turns(24), testing::Not(testing::Contains(Finding::complete)));
  EXPECT_EQ(take_turns(1).back(), Finding::complete);
}

TEST_F(SurveyTest, WaitsForANewKernelToRepeat) {
  take_turns(11);
  survey.add(note_of('c', now));
  EXPECT_EQ(survey.look(), Finding::none);
}

TEST_F(SurveyTest, StartsAgainAfterAnElasticLaunchOfEitherSide) {
  Note elastic = note_of('a', now);
  elastic.assignment.mechanism = Mode::loop;
  for (const auto add : {&Survey::add, &Survey::add_rivals}) {
    take_turns(11);
    (survey.*add)(elastic);
    EXPECT_EQ(survey.look(), Finding::none);
    EXPECT_EQ(survey.costs().of(note_of('a')), std::nullopt);
  }
}

TEST_F(SurveyTest, EndsForAStreamThatLaunchesMuchThoughItsRivalFinishesNothing) {
  for (int launch = 0; launch < 9000; ++launch) survey.add(note_of('a', now += 5));
  EXPECT_EQ(survey.look(), Finding::complete);
  EXPECT_EQ(survey.costs().of(note_of('a')), GpuTime(5));
}

TEST_F(SurveyTest, EndsForTheSlowRivalOfSuchAStream) {
  Finding finding = Finding::none;
  for (int launch = 0; launch < 12; ++launch) {
    for (int other = 0; other < 9000; ++other) survey.add_rivals(note_of('b', now += 5));
    survey.add(note_of('a', now += 700));
    finding = survey.look();
  }
  EXPECT_EQ(finding, Finding::complete);
  EXPECT_EQ(survey.costs().of(note_of('a')), GpuTime(700));
}

}  // namespace
}  // namespace elastic::schedule
