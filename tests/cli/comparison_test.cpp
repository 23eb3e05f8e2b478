#include "commands/compare/comparison.h"

#include <gmock/gmock.h>

#include <cmath>

#include "commands/compare/statistics.h"

namespace elastic::cli {
namespace {

using testing::HasSubstr;
using testing::Not;
using Values = std::vector<double>;

std::string text_for(Values native, Values elastic) {
  return as_text({.native = {.seconds = std::move(native)}, .elastic = {.seconds = std::move(elastic)}}, {});
}

Output output_of(std::string_view text, std::size_t piece = 4096) {
  Output output;
  for (std::size_t at = 0; at < text.size(); at += piece) output.append(text.substr(at, piece));
  output.finish();
  return output;
}

OutputVerdict verdict_on(std::string_view native, std::string_view native_again, std::string_view elastic) {
  return compare_outputs({output_of(native), output_of(native_again)}, {output_of(elastic)});
}

TEST(Ratio, HasStudentsIntervalOnItsLogarithm) {
  // The logarithms are 0, ln 2 and 2 ln 2, so the margin is 4.303 ln 2 / sqrt(3).
  const Ratio ratio = paired_ratio(Values{1, 2, 4}, Values{1, 1, 1});
  EXPECT_NEAR(ratio.value, 2, 1e-9);
  EXPECT_NEAR(ratio.low, 0.3574, 1e-3);
  EXPECT_NEAR(ratio.high, 11.191, 1e-2);
}

TEST(Ratio, HasItPastTheTableToo) {
  Values values;
  for (int pair = 0; pair < 8; ++pair) values.insert(values.end(), {std::exp(1), std::exp(-1)});
  EXPECT_NEAR(std::log(paired_ratio(values, Values(16, 1)).high) * std::sqrt(15), 2.131, 3e-3);
}

TEST(Median, OfOddAndEvenCounts) {
  EXPECT_EQ(median_of(Values{9, 1, 2}), 2);
  EXPECT_EQ(median_of(Values{9, 1, 2, 4}), 3);
}

TEST(Times, AGainShowsThroughADriftOfTheMachine) {
  EXPECT_THAT(text_for({3.0, 4.5, 6.1}, {2.0, 3.0, 4.0}),
              HasSubstr("faster: 1.51 times as fast (95% confidence: 1.47 to 1.54)"));
}

TEST(Times, ALossIsCalledOne) { EXPECT_THAT(text_for({1, 1, 1}, {1.25, 1.26, 1.24}), HasSubstr("slower: 0.80")); }

TEST(Times, NoiseIsNoDifference) {
  EXPECT_THAT(text_for({1.0, 1.4, 0.9}, {1.1, 0.8, 1.0}), AllOf(HasSubstr("no difference"), HasSubstr("--runs")));
}

TEST(Times, NorIsASteadyPerCent) {
  EXPECT_THAT(text_for({1, 1, 1}, {1.01, 1.01, 1.01}), AllOf(HasSubstr("no difference"), Not(HasSubstr("--runs"))));
}

TEST(Outputs, DoNotDependOnHowTheyWereRead) {
  const std::string text(2 * Output::kKeptBytes + 5, 'x');
  EXPECT_TRUE(output_of(text, 4096) == output_of(text, 65521));
}

TEST(Outputs, DifferInBlanksAndInLength) {
  EXPECT_EQ(verdict_on("a\nb c\n", "a\nb c\n", "a\nb  c\n").line, 2);
  EXPECT_EQ(verdict_on("a\n", "a\n", "a\nb\n").elastic_line, "b");
  EXPECT_EQ(verdict_on("a\n", "a\n", "").native_line, "a");
  EXPECT_EQ(verdict_on("", "", "").sameness, Sameness::empty);
}

TEST(Outputs, AreComparedWhereNativeRunsAgree) {
  EXPECT_EQ(verdict_on("1.1 s, sum 7", "1.25 s, sum 7", "0.6 s, sum 7").sameness, Sameness::same_where_stable);
  EXPECT_EQ(verdict_on("1.1 s, sum 7", "1.25 s, sum 7", "0.6 s, sum 8").sameness, Sameness::different);
  EXPECT_EQ(verdict_on("1.1 s, sum 7", "1.25 s, sum 7", "0.6 s, sum").sameness, Sameness::different);
}

TEST(Outputs, ANumberThatVariesMayNotBecomeNan) {
  for (const char* elastic :
       {"loss nan", "loss -nan", "loss inf", "loss [NaN]", "loss tensor(nan)", "loss \"x\":Infinity}"})
    EXPECT_EQ(verdict_on("loss 0.51", "loss 0.52", elastic).elastic_line, elastic);
  EXPECT_EQ(verdict_on("loss 0.51", "loss nan", "loss inf").sameness, Sameness::same_where_stable);
  EXPECT_EQ(verdict_on("log debug", "log warn", "log info").sameness, Sameness::same_where_stable);
}

TEST(Outputs, AreNotCalledTheSameOnNoEvidence) {
  EXPECT_EQ(verdict_on("1", "2", "3").sameness, Sameness::unknown);
  EXPECT_EQ(verdict_on("a b", "a b c", "a b").sameness, Sameness::unknown);
  const std::string start(Output::kKeptBytes, 'x');
  EXPECT_EQ(verdict_on(start + "1", start + "2", start + "3").sameness, Sameness::unknown);
}

}  // namespace
}  // namespace elastic::cli
