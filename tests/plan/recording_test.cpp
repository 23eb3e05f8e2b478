#include "plan/recording.h"

#include <gmock/gmock.h>

#include "support/user_text.h"
#include "tests/plan/world.h"

namespace elastic::plan {
namespace {

using ::testing::HasSubstr;

/// Two streams search, and a later run remembers their plan.
std::string recording(bool is_later_run) {
  World world;
  world.add({0, 1});
  world.add({0, 2}).kernel.offers = {{{Mode::slice}}};
  world.records = !is_later_run;
  world.run_until(Stage::settled);
  if (is_later_run) {
    world.restart();
    world.records = true;
    world.run_until(Stage::settled);
  }
  return world.recording;
}

/// The first fault or difference.
std::string replay(const std::string& text) {
  Replay planners;
  for (const std::string_view line : split(text, "\n")) {
    const Result<Replay::Turn> turn = planners.decide(line);
    if (!turn || !turn->difference.empty()) return turn ? turn->difference : turn.error().message;
  }
  return "";
}

std::string replaced(std::string text, std::string_view old, std::string_view replacement) {
  return text.replace(text.find(old), old.size(), replacement);
}

TEST(Recording, IsDecidedAgainAlike) {
  EXPECT_THAT(recording(false), HasSubstr("\"results\""));
  EXPECT_EQ(replay(recording(false)), "");
  EXPECT_THAT(recording(true), HasSubstr("\"allotment\""));
  EXPECT_EQ(replay(recording(true)), "");
}

TEST(Recording, ShowsTheFirstDifference) {
  EXPECT_EQ(replay(replaced(recording(true), "\"stage\":\"settled\"", "\"stage\":\"idle\"")),
            R"(/list/0/stage was "idle" and is now "settled")");
}

TEST(Recording, DamageIsNamed) {
  const std::string text = recording(true);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{}", "not a line of a recording"},
      {std::string(1'000'000, '['), "not a line of a recording"},
      {text + std::string(kMostRecordingBytes / 8, '1'), "longer than"},
      {replaced(text, "\"version\":1", "\"version\":2"), "another version"},
      {replaced(text, "\"occupancy\":1", "\"occupancy\":0"), "no GPU gives"},
      {replaced(text, "\"sms\":32", "\"sms\":0"), "no GPU gives"},
      {replaced(text, "\"now\"", "\"then\""), "'now' not found"},
      {replaced(text, "\"policy\":\"auto\"", "\"policy\":\"best\""), "auto"},
      {replaced(text, "\"of_each_sm\":", "\"of_each_sm\":9"), "of_each_sm must"},
  };
  for (const auto& [damaged, expected] : cases) EXPECT_THAT(replay(damaged), HasSubstr(expected));
}

}  // namespace
}  // namespace elastic::plan
