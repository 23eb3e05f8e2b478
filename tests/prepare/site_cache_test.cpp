#include "prepare/site_cache.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "prepare/cache.h"
#include "prepare/cache_space.h"
#include "support/text.h"
#include "tests/basics/scratch.h"

namespace elastic::testing {
namespace {

using prepare::Cache;

constexpr std::uint64_t kLimit = 1 << 20;
constexpr uid_t kSomeoneElse = 12345;

class SiteCache : public ::testing::Test {
 protected:
  SiteCache() { Cache(site, kLimit).store(key, "prepared"); }

  /// In a process of its own, because a process warns only once.
  void expect_misses_and_one_warning(const std::string& cause) const {
    const auto use = [&] {
      Cache cache(own, kLimit, site);
      std::_Exit(cache.find(key) || cache.find(key) ? 1 : 0);
    };
    EXPECT_EXIT(use(), ::testing::ExitedWithCode(0), "^libelastic [^\n]*" + cause + "[^\n]*site's cache\n$");
  }

  ScratchFolder scratch;
  std::string site = scratch / "site";
  std::string own = scratch / "own";
  std::string key = prepare::digest_of({"kernel"});
  std::string entry = concat(site, '/', key, prepare::kEntryExtension);
};

TEST_F(SiteCache, IsOnlyReadAndTheOwnCacheTakesWhatIsNew) {
  const std::size_t files = names_in(site).size();
  const std::string other = prepare::digest_of({"other"});
  Cache cache(own, kLimit, site);
  EXPECT_EQ(cache.find(key), "prepared");
  EXPECT_EQ(cache.find(other), std::nullopt);
  cache.store(other, "new");
  EXPECT_EQ(cache.find(other), "new");
  EXPECT_EQ(names_in(site).size(), files);
}

TEST_F(SiteCache, NeedsNoOwnCache) { EXPECT_EQ(Cache("", 0, site).find(key), "prepared"); }

TEST_F(SiteCache, ADamagedEntryGivesWayToTheOwn) {
  ASSERT_TRUE(append_in_place(entry, "x"));
  Cache cache(own, kLimit, site);
  EXPECT_EQ(cache.find(key), std::nullopt);
  cache.store(key, "again");
  EXPECT_EQ(cache.find(key), "again");
}

TEST_F(SiteCache, IsIgnoredIfOthersCanWriteToIt) {
  for (const std::string& path : {entry, site}) {
    for (const mode_t mode : {0775, 0757}) {
      ASSERT_EQ(::chmod(path.c_str(), mode), 0);
      expect_misses_and_one_warning("others can write to " + path + ';');
    }
  }
}

TEST_F(SiteCache, IsIgnoredIfAnotherUserOwnsIt) {
  for (const std::string& path : {entry, site}) {
    if (::chown(path.c_str(), kSomeoneElse, kSomeoneElse) != 0) GTEST_SKIP() << "only root can give a file away";
    expect_misses_and_one_warning(path + " belongs to another user");
  }
}

TEST_F(SiteCache, FollowsNoLinkToAnEntry) {
  const std::string elsewhere = scratch / "elsewhere";
  ASSERT_EQ(::rename(entry.c_str(), elsewhere.c_str()), 0);
  ASSERT_EQ(::symlink(elsewhere.c_str(), entry.c_str()), 0);
  expect_misses_and_one_warning("cannot read");
}

TEST_F(SiteCache, AMissingFolderIsNamedAndNotMade) {
  site = scratch / "missing";
  expect_misses_and_one_warning("cannot read " + site);
  EXPECT_EQ(real_path(site), "");
}

}  // namespace
}  // namespace elastic::testing
