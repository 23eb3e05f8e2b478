#include "support/files.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <thread>

#include "support/file_descriptor.h"
#include "support/log.h"
#include "tests/basics/scratch.h"

namespace elastic::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

TEST(ReadWholeFile, TakesAFileUpToTheLimit) {
  const ScratchFolder folder;
  const std::string path = folder.write("file", std::string("a\0c", 3));
  EXPECT_EQ(*read_whole_file(path, 3), std::string("a\0c", 3));
  EXPECT_EQ(error_of(read_whole_file(path, 2)), path + " is larger than the limit of 2 bytes");
}

TEST(ReadWholeFile, StopsOnFilesOfNoStatedSize) {
  const ScratchFolder folder;
  ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_EQ(*read_whole_file(folder / "pipe", 10), "");
  EXPECT_THAT(error_of(read_whole_file("/dev/zero", 100'000)), HasSubstr("larger than the limit"));
}

TEST(ReadWholeFile, NamesTheCauseOnOneLine) {
  const ScratchFolder folder;
  EXPECT_THAT(error_of(read_whole_file(folder / "a\nb", 10)), EndsWith("a?b: No such file or directory"));
  EXPECT_THAT(error_of(read_whole_file(folder.path(), 10)), EndsWith("Is a directory"));
}

TEST(ReplaceFile, ReadersNeverSeeAPart) {
  const ScratchFolder folder;
  const std::string first(100'000, 'a');
  const std::string second(200'000, 'b');
  const std::string path = folder.write("file", first);
  std::thread writer([&] {
    for (int round = 0; round < 50; ++round) EXPECT_TRUE(replace_file(path, round % 2 == 0 ? second : first));
  });
  for (int round = 0; round < 200; ++round) {
    const std::string seen = contents_of(path);
    EXPECT_TRUE(seen == first || seen == second);
  }
  writer.join();
  EXPECT_THAT(names_in(folder.path()), ElementsAre("file"));
}

TEST(ReplaceFile, WritesThroughALink) {
  const ScratchFolder folder;
  ASSERT_EQ(::symlink("target", (folder / "link").c_str()), 0);
  ASSERT_TRUE(replace_file(folder / "link", "text"));
  EXPECT_EQ(contents_of(folder / "target"), "text");
}

TEST(ReplaceFile, WritesAPipeInPlaceAndDoesNotWaitForAReader) {
  const ScratchFolder folder;
  const std::string path = folder / "pipe";
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  EXPECT_THAT(error_of(replace_file(path, "text")), HasSubstr("cannot write " + path));
  const FileDescriptor reader(::open(path.c_str(), O_RDONLY | O_NONBLOCK));
  ASSERT_TRUE(replace_file(path, "text"));
  EXPECT_EQ(*read_all(reader, path, 10), "text");
}

TEST(ReplaceFile, KeepsWhatTheProgramWroteToARedirectedStream) {
  ::testing::internal::CaptureStderr();
  std::fputs("before ", stderr);
  const bool written = static_cast<bool>(replace_file("/dev/stderr", "report"));
  std::fputs(" after", stderr);
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "before report after");
  EXPECT_TRUE(written);
}

TEST(ReplaceFile, FailsWhereTheFileSizeLimitWouldKill) {
  const ScratchFolder folder;
  const auto write_past_limit = [&] {
    const rlimit limit{1000, 1000};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    std::_Exit(replace_file(folder / "file", std::string(2000, 'x')) ? 1 : 0);
  };
  EXPECT_EXIT(write_past_limit(), ::testing::ExitedWithCode(0), "");
}

TEST(Log, WarnsOncePerTopicOnOneLine) {
  ::testing::internal::CaptureStderr();
  log::warn_once("a topic", "first\nline");
  log::warn_once("a topic", "second");
  log::info("below the level");
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), ::testing::MatchesRegex("libelastic [^\n]*: first\\?line\n"));
}

}  // namespace
}  // namespace elastic::testing
