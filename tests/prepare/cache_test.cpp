#include "prepare/cache.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "prepare/cache_space.h"
#include "support/text.h"
#include "tests/basics/scratch.h"

namespace elastic::testing {
namespace {

using prepare::Cache;

constexpr std::uint64_t kBlock = 4096;

std::string key(int number) { return prepare::digest_of({concat(number)}); }
std::string cubin(int number) { return concat(number, std::string(4000, 'x')); }

class DiskCache : public ::testing::Test {
 protected:
  std::string entry(int number) const { return concat(folder, '/', key(number), prepare::kEntryExtension); }
  bool exists(const std::string& file) const { return ::access(file.c_str(), F_OK) == 0; }

  static void set_last_use(const std::string& file, std::time_t seconds) {
    const std::array<timespec, 2> times = {{{seconds, 0}, {seconds, 0}}};
    ASSERT_EQ(::utimensat(AT_FDCWD, file.c_str(), times.data(), 0), 0);
  }

  std::ptrdiff_t entries() const {
    return std::ranges::count_if(names_in(folder), [](const auto& name) { return name.ends_with(".elastic"); });
  }

  /// In a process of its own, because a process warns only once.
  static void expect_misses_and_one_warning(const std::string& where, const std::string& cause) {
    const auto use = [&] {
      Cache own(where, 1 << 20);
      const bool hit = own.find(key(1)).has_value();
      own.store(key(2), cubin(2));
      own.store(key(3), cubin(3));
      std::_Exit(hit ? 1 : 0);
    };
    EXPECT_EXIT(use(), ::testing::ExitedWithCode(0), "^libelastic [^\n]*" + cause + "[^\n]*\n$");
  }

  ScratchFolder scratch;
  std::string folder = scratch / "not/there/yet";
  Cache cache{folder, 10 * kBlock};
};

TEST(Digest, DependsOnWherePartsEnd) {
  EXPECT_NE(prepare::digest_of({"ab", "c"}), prepare::digest_of({"a", "bc"}));
  EXPECT_NE(prepare::digest_of({"a"}), prepare::digest_of({"a", ""}));
}

TEST_F(DiskCache, KeepsEntriesForOtherProcessesOfThisUserOnly) {
  EXPECT_FALSE(exists(folder));
  const mode_t mask = ::umask(0);
  cache.store(key(1), cubin(1));
  ::umask(mask);
  EXPECT_EQ(Cache(folder, 1 << 20).find(key(1)), cubin(1));
  EXPECT_EQ(cache.find(key(2)), std::nullopt);
  struct stat status {};
  ASSERT_EQ(::stat(folder.c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0700U);
  ASSERT_EQ(::stat(entry(1).c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600U);
}

TEST_F(DiskCache, ALimitOfZeroTouchesNothing) {
  Cache(folder, 0).store(key(1), cubin(1));
  EXPECT_FALSE(exists(folder));
}

TEST_F(DiskCache, ADamagedEntryMissesUntilItIsStoredAgain) {
  cache.store(key(1), cubin(1));
  cache.store(key(2), cubin(2));
  const std::string whole = contents_of(entry(1));
  for (const std::string& damaged : {std::string(), whole.substr(0, 10), whole.substr(0, whole.size() - 1), whole + "x",
                                     "?" + whole.substr(1), contents_of(entry(2))}) {
    ASSERT_TRUE(replace_file(entry(1), damaged, 0600));
    EXPECT_EQ(cache.find(key(1)), std::nullopt);
    cache.store(key(1), cubin(1));
    EXPECT_EQ(cache.find(key(1)), cubin(1));
  }
}

TEST_F(DiskCache, ALinkOrPipeInAnEntrysPlaceIsReplaced) {
  const std::string other = scratch.write("other", "mine");
  ASSERT_TRUE(make_folders(folder, 0700));
  ASSERT_EQ(::symlink(other.c_str(), entry(1).c_str()), 0);
  ASSERT_EQ(::mkfifo(entry(2).c_str(), 0600), 0);
  for (const int number : {1, 2}) {
    EXPECT_EQ(cache.find(key(number)), std::nullopt);
    cache.store(key(number), cubin(number));
    EXPECT_EQ(cache.find(key(number)), cubin(number));
  }
  EXPECT_EQ(contents_of(other), "mine");
}

TEST_F(DiskCache, WorksOnAfterItsFolderIsDeleted) {
  cache.store(key(1), cubin(1));
  ASSERT_EQ(::rename(folder.c_str(), (scratch / "gone").c_str()), 0);
  EXPECT_EQ(cache.find(key(1)), std::nullopt);
  cache.store(key(1), cubin(1));
  EXPECT_EQ(cache.find(key(1)), cubin(1));
}

TEST_F(DiskCache, EvictsTheLeastRecentlyUsed) {
  for (int number = 0; number < 10; ++number) {
    cache.store(key(number), cubin(number));
    set_last_use(entry(number), 1000 + number);
  }
  ASSERT_EQ(entries(), 10);
  ASSERT_TRUE(cache.find(key(0)));
  cache.store(key(10), cubin(10));
  for (int number = 0; number <= 10; ++number) EXPECT_EQ(exists(entry(number)), number != 1 && number != 2) << number;
}

TEST_F(DiskCache, StaysWithinItsLimitAcrossRuns) {
  for (int number = 0; number < 100; ++number) {
    Cache(folder, 10 * kBlock).store(key(number), cubin(number));
    ASSERT_LE(entries(), 10);
    if (number % 17 == 0) std::remove((folder + "/elastic.tally").c_str());
  }
  const auto before = entries();
  cache.store(key(100), std::string(11 * kBlock, 'x'));
  EXPECT_FALSE(exists(entry(100)));
  EXPECT_EQ(entries(), before);
}

TEST_F(DiskCache, ListsTheFolderOnlyAtTheLimitAndRemovesOnlyItsOwnFiles) {
  cache.store(key(0), cubin(0));
  const std::string abandoned = entry(50) + ".7-0.tmp";
  const std::string in_progress = entry(51) + ".7-0.tmp";
  const std::vector<std::string> foreign = {folder + "/notes.elastic", folder + "/" + key(52), entry(53) + ".copy"};
  for (const std::string& file : {abandoned, in_progress, foreign[0], foreign[1], foreign[2]}) {
    ASSERT_TRUE(replace_file(file, std::string(20 * kBlock, 'x')));
    if (file != in_progress) set_last_use(file, 1000);
  }
  for (int number = 1; number < 10; ++number) cache.store(key(number), cubin(number));
  EXPECT_TRUE(exists(abandoned));
  cache.store(key(10), cubin(10));
  EXPECT_FALSE(exists(abandoned));
  EXPECT_TRUE(exists(in_progress));
  for (const std::string& file : foreign) EXPECT_TRUE(exists(file)) << file;
}

TEST_F(DiskCache, ProcessesThatStoreAndEvictAtOnceSeeOnlyWholeEntries) {
  std::vector<pid_t> children;
  for (int child = 0; child < 4; ++child) {
    children.push_back(::fork());
    ASSERT_GE(children.back(), 0);
    if (children.back() != 0) continue;
    for (int round = 0; round < 300; ++round) {
      const int number = round * (child + 1) % 15;
      if (cache.find(key(number)).value_or(cubin(number)) != cubin(number)) std::_Exit(1);
      cache.store(key(number), cubin(number));
    }
    std::_Exit(0);
  }
  for (const pid_t child : children) {
    int status = -1;
    ::waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_GT(entries(), 0);
  EXPECT_EQ(std::ssize(names_in(folder)), entries() + 1);
}

TEST_F(DiskCache, AFolderThatOthersCanWriteToIsNotUsed) {
  cache.store(key(1), cubin(1));
  for (const mode_t mode : {0770, 0707, 01777}) {
    ASSERT_EQ(::chmod(folder.c_str(), mode), 0);
    expect_misses_and_one_warning(folder, "others can write to");
    EXPECT_EQ(entries(), 1);
  }
}

TEST_F(DiskCache, AnEntryThatOthersCanWriteToIsNotUsed) {
  cache.store(key(1), cubin(1));
  ASSERT_EQ(::chmod(entry(1).c_str(), 0620), 0);
  expect_misses_and_one_warning(folder, "others can write to");
}

TEST_F(DiskCache, WhatAnotherUserOwnsIsNotUsed) {
  cache.store(key(1), cubin(1));
  if (::chown(entry(1).c_str(), ::geteuid() + 1, -1) != 0) GTEST_SKIP() << "only root can give a file away";
  expect_misses_and_one_warning(folder, "elastic belongs to another user");
  ASSERT_EQ(::chown(folder.c_str(), ::geteuid() + 1, -1), 0);
  expect_misses_and_one_warning(folder, "yet belongs to another user");
}

TEST_F(DiskCache, AFolderThatCannotBeMadeGivesOneWarning) {
  const std::string file = scratch.write("file", "");
  expect_misses_and_one_warning(file + "/cache", "cannot create");
  expect_misses_and_one_warning(file, "is not a folder");
}

TEST_F(DiskCache, AReadOnlyFolderGivesOneWarning) {
  if (::geteuid() == 0) GTEST_SKIP() << "root can write anywhere";
  ASSERT_TRUE(make_folders(folder, 0700));
  ASSERT_EQ(::chmod(folder.c_str(), 0500), 0);
  expect_misses_and_one_warning(folder, "Permission denied");
}

}  // namespace
}  // namespace elastic::testing
