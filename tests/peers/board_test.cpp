#include "peers/board.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <functional>

#include "tests/basics/scratch.h"

namespace elastic::peers {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr std::uint32_t kSms = 32;
constexpr Clock::time_point kNow{100s};

Message fullest_message() {
  Message message{{.process = 1}, std::vector<Stream>(kMostStreams)};
  message.commands.assign(plan::kMostTenantsOfProcesses, {.assignment = {{0, kSms, 128}, Mode::loop}});
  return message;
}

class Boards : public ::testing::Test {
 protected:
  std::unique_ptr<Board> open(const std::string& gpu = "GPU-1", std::uint32_t sms = kSms) {
    auto board = Board::open(folder.path(), gpu, sms);
    EXPECT_TRUE(board) << testing::error_of(board);
    return *std::move(board);
  }

  static bool post(Board& board, Clock::time_point now, Message message = {}) {
    message.sender = {.process = board.own_name(), .written = now};
    return board.post(message);
  }

  std::string refusal() const { return testing::error_of(Board::open(folder.path(), "GPU-1", kSms)); }

  testing::ScratchFolder folder;
  const std::string file = "GPU-1-32.v" + std::to_string(kVersion);
};

TEST_F(Boards, OthersReadAMessageUntilItsSenderFallsSilentOrLeaves) {
  const auto writer = open();
  const auto reader = open();
  ASSERT_TRUE(post(*writer, kNow, fullest_message()));
  EXPECT_THAT(writer->read(kNow), IsEmpty());
  EXPECT_THAT(reader->read(kNow + kSilentAfter - 1ms).at(0).commands, SizeIs(plan::kMostTenantsOfProcesses));
  EXPECT_THAT(reader->read(kNow + kSilentAfter), IsEmpty());
  writer->leave();
  EXPECT_THAT(reader->read(kNow), IsEmpty());
}

TEST_F(Boards, OnlyThoseOnOneGpuMeet) {
  const auto writer = open();
  post(*writer, kNow);
  EXPECT_THAT(open("GPU-2")->read(kNow), IsEmpty());
  EXPECT_THAT(open("GPU-1", kSms / 2)->read(kNow), IsEmpty());
}

TEST_F(Boards, AnUnsoundMessageLeavesTheLastSoundOneInForceForAWhile) {
  const auto writer = open();
  const auto reader = open();
  post(*writer, kNow);
  ASSERT_THAT(reader->read(kNow), SizeIs(1));
  post(*writer, kNow + 30ms, {.commands = {{.assignment = {.share = {1, kSms, 1}, .mechanism = Mode::loop}}}});
  EXPECT_THAT(reader->read(kNow + 30ms).at(0).commands, IsEmpty());
  EXPECT_THAT(reader->read(kNow + 50ms), IsEmpty());
}

TEST_F(Boards, ThePlaceOfAStoppedProcessIsTakenAndItFindsAnother) {
  std::vector<std::unique_ptr<Board>> stopped;
  for (std::size_t i = 0; i < kMostProcesses; ++i) ASSERT_TRUE(post(*stopped.emplace_back(open()), kNow));
  const auto late = open();
  EXPECT_FALSE(post(*late, kNow + 1ms));
  EXPECT_TRUE(post(*late, kNow + 2s));
  EXPECT_TRUE(post(*stopped.front(), kNow + 2s));
  EXPECT_THAT(open()->read(kNow + 2s), SizeIs(2));
}

TEST_F(Boards, ProcessesThatWereJustKilledKeepNobodyOut) {
  std::vector<std::unique_ptr<Board>> others;
  for (std::size_t i = 0; i < kMostProcesses; ++i) ASSERT_TRUE(post(*others.emplace_back(open()), kNow));
  const Clock::time_point later = kNow + kSilentAfter;
  for (std::size_t i = 0; i + 1 < kMostProcesses; ++i) ASSERT_TRUE(post(*others[i], later));
  const auto late = open();
  EXPECT_TRUE(post(*late, later));
  EXPECT_THAT(open()->read(later), SizeIs(kMostProcesses));
  EXPECT_FALSE(post(*open(), later));
}

TEST_F(Boards, EachSeesTheOthersLaunchesAndNotItsOwn) {
  const auto first = open();
  const auto second = open();
  first->note_launch(kNow);
  EXPECT_FALSE(first->has_other_launched(kNow, 1s));
  second->note_launch(kNow + 10ms);
  second->note_launch(kNow + 900ms);
  EXPECT_TRUE(first->has_other_launched(kNow + 1500ms, 1s));
  EXPECT_TRUE(second->has_other_launched(kNow + 900ms, 1s));
  EXPECT_FALSE(second->has_other_launched(kNow + 1s, 1s));
}

TEST_F(Boards, TheFileIsPrivateAndAnyOtherIsLeftAlone) {
  open();
  struct stat status {};
  ASSERT_EQ(::stat((folder / file).c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600U);
  ASSERT_EQ(::chmod((folder / file).c_str(), 0666), 0);
  EXPECT_THAT(refusal(), HasSubstr("others can write"));

  folder.write(file, "somebody's notes");
  EXPECT_THAT(refusal(), HasSubstr("is not libelastic's"));
  EXPECT_EQ(testing::contents_of(folder / file), "somebody's notes");
  folder.write(file, std::string(status.st_size, 'x'));
  EXPECT_THAT(refusal(), HasSubstr("is not libelastic's"));

  ASSERT_EQ(::unlink((folder / file).c_str()), 0);
  ASSERT_EQ(::symlink(folder.write("target", "").c_str(), (folder / file).c_str()), 0);
  EXPECT_THAT(refusal(), HasSubstr("cannot open"));
}

TEST(Messages, NoTornOneIsTaken) {
  const std::string whole = encode(fullest_message());
  ASSERT_TRUE(decode(whole, kSms));
  for (std::size_t at = 0; at < whole.size(); at += 61) {
    std::string torn = whole;
    torn[at] ^= 1;
    EXPECT_FALSE(decode(torn, kSms)) << at;
    EXPECT_FALSE(decode(whole.substr(0, at), kSms)) << at;
  }
}

TEST(Messages, ValuesThatThePlannerCannotUseAreRefused) {
  const std::vector<std::function<void(Message&)>> spoilers = {
      [](Message& message) { message.sender.process = 0; },
      [](Message& message) { message.streams.emplace_back(); },
      [](Message& message) { message.streams[0].status.process_weight = 0; },
      [](Message& message) { message.streams[0].status.profile.occupancy = 0; },
      [](Message& message) { message.streams[0].status.profile.serial = 1; },
      [](Message& message) { message.streams[0].status.profile.goals.weight = NAN; },
      [](Message& message) { message.streams[0].status.profile.offers[0].mechanism = Mode{200}; },
      [](Message& message) { message.streams[0].add({.end = plan::Time(INFINITY)}); },
      [](Message& message) { message.commands[0].assignment.share.of_each = 0; },
      [](Message& message) { message.commands[0].assignment.mechanism = Mode{200}; },
  };
  for (const auto& spoil : spoilers) {
    Message message = fullest_message();
    spoil(message);
    EXPECT_FALSE(decode(encode(message), kSms)) << &spoil - spoilers.data();
  }
}

TEST(Steps, EachIsReadOnceAndALossIsTold) {
  Stream stream;
  StepReader reader;
  stream.add({.counts = true});
  EXPECT_THAT(reader.take_new(stream), IsEmpty());
  stream.add({.counts = true, .launches = 7});
  EXPECT_THAT(reader.take_new(stream), ::testing::ElementsAre(::testing::Field(&plan::Step::launches, 7)));
  for (std::size_t i = 0; i <= Stream::kSteps; ++i) stream.add({.counts = true});
  const std::vector<plan::Step> steps = reader.take_new(stream);
  ASSERT_THAT(steps, SizeIs(Stream::kSteps));
  EXPECT_FALSE(steps[0].counts);
  EXPECT_TRUE(steps[1].counts);
}

}  // namespace
}  // namespace elastic::peers
