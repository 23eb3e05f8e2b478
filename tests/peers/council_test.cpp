// The leader's council, in a closed loop with made-up processes on a made-up clock.

#include "schedule/council.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace elastic::schedule {
namespace {

using namespace std::chrono_literals;
using peers::Stage;
using peers::Time;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr std::uint32_t kSms = 32;
constexpr Time kLaunch{500};
constexpr auto kTurn = 250us;

peers::Message process(std::uint64_t name, std::size_t streams = 1) {
  peers::Message message{{.process = name}};
  for (std::uint64_t id = 0; id < streams; ++id) message.streams.push_back({.id = id, .wants_survey = true});
  return message;
}

class Processes : public ::testing::Test {
 protected:
  void convene() {
    council.emplace(Assembly::of(messages), setting);
    council->resume(now);
    ruling = {};
    stages.clear();
  }

  void run(peers::Clock::duration length) {
    for (const auto end = now + length; now < end; now += kTurn) {
      budget.pass(kTurn);
      for (const peers::Verdict& verdict : ruling.verdicts) act(verdict);
      ruling = council->advance(now, messages);
      if (stages.empty() || stages.back() != ruling.stage) stages.push_back(ruling.stage);
    }
  }

  static double held_by(const plan::Assignment& assignment) {
    return assignment.is_native() ? 0 : assignment.share.sms * assignment.share.of_each / (256.0 * kSms);
  }

  /// Native tenants take what the others leave. Those that need different things gain from sharing each SM.
  double speed_of(const peers::Verdict& own) const {
    double left = 1;
    double natives = 0;
    for (const peers::Verdict& verdict : ruling.verdicts) {
      left -= held_by(verdict.assignment);
      natives += verdict.assignment.is_native() && !verdict.is_guest ? 1 : 0;
    }
    if (own.assignment.confined) return held_by(own.assignment) * gain_from_partitions;
    const double part = own.assignment.elastic ? held_by(own.assignment) : std::max(left, 0.01) / natives;
    const bool shares_sms = std::ranges::any_of(
        ruling.verdicts, [](const peers::Verdict& verdict) { return verdict.assignment.share.sms == kSms; });
    return slowdown * std::min(1.0, part * (shares_sms ? gain_from_sharing : 1));
  }

  std::vector<double> speeds() const {
    std::vector<double> all(ruling.verdicts.size());
    std::ranges::transform(ruling.verdicts, all.begin(), [this](const auto& verdict) { return speed_of(verdict); });
    return all;
  }

  void act(const peers::Verdict& verdict) {
    peers::Stream& stream = messages[verdict.name.process].streams[verdict.name.stream];
    const Time time = now.time_since_epoch();
    if (verdict.is_guest) {
      const bool has_room = ruling.verdicts[0].assignment.leaves_room;
      return stream.add({.end = time, .wait = Time(has_room ? 20 : 200), .launches = 1});
    }
    if (verdict.doubted == stream.description.serial) stream.description = {};
    if (ruling.stage == Stage::surveying && stream.description.serial == 0) {
      stream.description = {++descriptions, kernel, {'a'}, 1, kLaunch};
      stream.description.kernels[1] = static_cast<char>('a' + verdict.name.process);
    }
    stream.wants_survey = stream.description.serial == 0;
    Running& launch = running[verdict.name];
    launch.counts = launch.counts && std::exchange(launch.assignment, verdict.assignment) == verdict.assignment;
    launch.done += speed_of(verdict) * kTurn;
    if (launch.done < kLaunch) return;
    launch.done -= kLaunch;
    stream.add({time - launch.done / speed_of(verdict), kLaunch, {}, verdict.assignment, launch.counts, 1});
    launch = {launch.done, verdict.assignment};
  }

  bool has_tried() const { return std::ranges::count(stages, Stage::trying) > 0; }

  struct Running {
    Time done{};
    plan::Assignment assignment;
    bool counts = true;
  };

  measure::PlanStore plans{Options{.plans = Plans::fresh}};
  Budget budget;
  Council::Setting setting{"Some GPU", {.sms = kSms, .sm = {2048, 1, 1, 1}}, nullptr, plans, budget};
  std::vector<peers::Message> messages = {process(0), process(1)};
  double gain_from_sharing = 1.8;
  double gain_from_partitions = 1;
  double slowdown = 1;
  plan::Tenant kernel{.occupancy = 8, .can_be_elastic = true, .block = {256, 0, 0, 0}};

  peers::Clock::time_point now{1s};
  std::optional<Council> council;
  peers::Ruling ruling;
  std::vector<Stage> stages;
  std::map<peers::Name, Running> running;
  std::uint32_t descriptions = 0;
};

TEST_F(Processes, ThatNeedDifferentThingsComeToShareTheSmsAndStayThat) {
  convene();
  run(1s);
  EXPECT_THAT(speeds(), ElementsAre(DoubleNear(0.9, 0.01), DoubleNear(0.9, 0.01)));
  stages.clear();
  run(2s);
  EXPECT_THAT(stages, ElementsAre(Stage::settled));
  EXPECT_NEAR(ruling.verdicts[1].progress, 0.9, 0.01);
}

TEST_F(Processes, ThatGainNothingStayNative) {
  gain_from_sharing = 0.8;
  convene();
  run(3s);
  EXPECT_TRUE(has_tried());
  EXPECT_EQ(ruling.stage, Stage::settled);
  EXPECT_TRUE(ruling.verdicts[0].assignment.is_native() && ruling.verdicts[1].assignment.is_native());
}

TEST_F(Processes, ThatHaveMetBeforeNeedNoTrialUntilTheirWorkChanges) {
  convene();
  run(1s);
  convene();
  run(10ms);
  EXPECT_THAT(stages, ElementsAre(Stage::settled));
  EXPECT_NEAR(speeds()[0], 0.9, 0.01);
  slowdown = 0.5;
  run(3s);
  EXPECT_TRUE(has_tried());
  EXPECT_EQ(descriptions, 4U);
}

TEST_F(Processes, RunNoTrialIfOneIsFrozen) {
  messages[1].sender.is_frozen = true;
  convene();
  run(1s);
  EXPECT_THAT(stages, ElementsAre(Stage::surveying, Stage::settled));
  EXPECT_TRUE(ruling.verdicts[0].assignment.is_native());
}

TEST_F(Processes, HaveAWeightEachHoweverManyStreamsTheyUse) {
  setting.formula = plan::formulas::equal;
  messages = {process(0, 2), process(1)};
  messages[1].sender.weight = 3;
  convene();
  run(10ms);
  std::vector<double> held;
  for (const peers::Verdict& verdict : ruling.verdicts) held.push_back(held_by(verdict.assignment));
  EXPECT_THAT(held, ElementsAre(0.125, 0.125, 0.75));
}

TEST_F(Processes, LeaveRoomForOneOfTheLatencyClass) {
  messages[0].sender.is_urgent = true;
  convene();
  run(3s);
  ASSERT_EQ(ruling.stage, Stage::settled);
  EXPECT_TRUE(ruling.verdicts[0].assignment.leaves_room);
  EXPECT_GE(speeds()[0], 0.96);
  EXPECT_EQ(ruling.verdicts[1].name.process, 0U);
  EXPECT_TRUE(ruling.verdicts[1].is_guest && ruling.verdicts[1].assignment.is_native());
}

TEST_F(Processes, AreConfinedOnlyWhileNoneMayWait) {
  const auto is_confined = [this] { return ruling.verdicts[0].assignment.confined; };
  kernel = {.occupancy = 8, .can_be_confined = true};
  gain_from_partitions = 1.4;
  convene();
  run(2s);
  ASSERT_TRUE(is_confined());
  messages[1].sender.may_wait = true;
  run(kTurn);
  EXPECT_FALSE(is_confined());
  stages.clear();
  run(1s);
  EXPECT_THAT(stages, ElementsAre(Stage::settled));
  EXPECT_FALSE(is_confined());
}

TEST_F(Processes, SixteenSettleAndNoneStarves) {
  for (std::uint64_t name = 2; name < 16; ++name) messages.push_back(process(name));
  convene();
  run(10s);
  EXPECT_EQ(ruling.stage, Stage::settled);
  EXPECT_GE(std::ranges::min(speeds()), 1.0 / 16);
}

TEST(Assemblies, SpanProcessesAndLeaveOutStreamsThatAreGone) {
  std::vector messages = {process(0, 2), process(1)};
  EXPECT_THAT(Assembly::of(messages).tenants, SizeIs(3));
  messages[1].streams[0].stands_aside = true;
  EXPECT_THAT(Assembly::of(messages).tenants, IsEmpty());
  messages[1].streams[0] = {.is_gone = true};
  EXPECT_THAT(Assembly::of(messages).tenants, IsEmpty());
  messages[1].streams[0].priority = -1;
  EXPECT_EQ(Assembly::of(messages), (Assembly{{{0, 0}, {0, 1}}, {{1, 0}}, true}));
}

TEST(Assemblies, FitARuling) {
  std::vector<peers::Message> messages;
  for (std::uint64_t name = 0; name < peers::kMostProcesses; ++name) messages.push_back(process(name, 2));
  EXPECT_THAT(Assembly::of(messages).tenants, SizeIs(peers::kMostVerdicts));
  messages.back().sender.is_urgent = true;
  const Assembly assembly = Assembly::of(messages);
  EXPECT_EQ(assembly.tenants.size() + assembly.guests.size(), peers::kMostVerdicts);
  EXPECT_TRUE(assembly.needs_room);
}

}  // namespace
}  // namespace elastic::schedule
