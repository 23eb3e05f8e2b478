#include "measure/plan_store.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "tests/basics/scratch.h"

namespace elastic::measure {
namespace {

using ::testing::SizeIs;

plan::StoredPlan record_for(const std::string& kernel, bool elastic = true) {
  plan::StoredPlan record{.gpu = "Some GPU", .sms = 8, .tenants = {{.kernels = {{kernel}}, .can_be_elastic = true}}};
  if (elastic) record.tenants[0].assignment = {.share = {0, 8, 64}, .mechanism = Mode::loop};
  return record;
}

class Stored : public ::testing::Test {
 protected:
  std::string file_of(const plan::StoredPlan& record) const { return "plans/" + PlanFolder::key_of(record) + ".json"; }
  std::optional<plan::StoredPlan> read(const plan::StoredPlan& record) {
    return folder.read(PlanFolder::key_of(record));
  }

  testing::ScratchFolder cache;
  PlanFolder folder{cache.path(), 10};
};

TEST_F(Stored, APlanIsFoundByAnotherProcess) {
  const plan::StoredPlan record = record_for("a\"b\n../c");
  EXPECT_FALSE(read(record));
  PlanFolder(cache.path()).write(record);
  EXPECT_EQ(read(record).value_or(plan::StoredPlan{}).plan(), record.plan());
}

TEST_F(Stored, ADamagedPlanIsReplacedAndALaterVersionsIsLeftAlone) {
  const plan::StoredPlan record = record_for("a");
  cache.write(file_of(record), "{\"version\": 1");
  EXPECT_FALSE(read(record));
  folder.write(record);
  EXPECT_TRUE(read(record));

  const std::string later = cache.write(file_of(record), "{\"version\": 2}");
  EXPECT_FALSE(read(record));
  folder.write(record);
  EXPECT_EQ(testing::contents_of(later), "{\"version\": 2}");
}

TEST_F(Stored, APlanUnderAnothersNameIsNotUsed) {
  cache.write(file_of(record_for("a")), plan::to_json(record_for("b")));
  EXPECT_FALSE(read(record_for("a")));
}

TEST_F(Stored, ACacheThatOthersCanWriteToIsNotUsed) {
  cache.write(file_of(record_for("a")), plan::to_json(record_for("a")));
  ASSERT_EQ(::chmod(cache.path().c_str(), 0777), 0);
  EXPECT_FALSE(read(record_for("a")));
  folder.write(record_for("b"));
  EXPECT_THAT(names_in(cache / "plans"), SizeIs(1));
}

TEST_F(Stored, NorIsSuchAPlanOrFolderOfPlans) {
  const plan::StoredPlan record = record_for("a");
  const std::string path = cache.write(file_of(record), plan::to_json(record));
  ASSERT_EQ(::chmod(path.c_str(), 0666), 0);
  EXPECT_FALSE(read(record));
  ASSERT_EQ(::chmod(path.c_str(), 0644), 0);
  EXPECT_TRUE(read(record));
  ASSERT_EQ(::chmod((cache / "plans").c_str(), 0777), 0);
  EXPECT_FALSE(PlanFolder(cache.path()).read(PlanFolder::key_of(record)));
}

TEST_F(Stored, TheLeastRecentlyUsedGoAndOtherFilesStay) {
  const std::string notes = cache.write("plans/notes.json", "mine");
  const auto start = std::filesystem::file_time_type::clock::now() - std::chrono::hours(1);
  for (int i = 0; i < 10; ++i) {
    const plan::StoredPlan record = record_for(std::to_string(i));
    folder.write(record);
    std::filesystem::last_write_time(cache / file_of(record), start + std::chrono::seconds(i));
  }
  EXPECT_TRUE(read(record_for("0")));
  folder.write(record_for("10"));
  for (int i = 0; i <= 10; ++i) EXPECT_EQ(read(record_for(std::to_string(i))).has_value(), i != 1 && i != 2) << i;
  EXPECT_EQ(testing::contents_of(notes), "mine");
}

TEST(PlanStore, RemembersWithinARunAndTrustsNativeOnlyWhenItHasWonTwice) {
  PlanStore store({.plans = Plans::fresh, .cache_dir = "/nowhere"});
  const PlanStore::Question question(record_for("a"));
  EXPECT_FALSE(store.recall(question).is_pending);
  EXPECT_FALSE(store.recall(question).record);
  store.remember(record_for("a"));
  EXPECT_TRUE(store.recall(question).record);
  store.remember(record_for("a", false));
  EXPECT_FALSE(store.recall(question).record);
  store.remember(record_for("a", false));
  EXPECT_TRUE(store.recall(question).record);
}

TEST(PlanStore, AQuickSearchAndTheFullOneAfterItCountAsOne) {
  PlanStore store({.plans = Plans::fresh, .cache_dir = "/nowhere"});
  plan::StoredPlan provisional = record_for("a", false);
  provisional.is_provisional = true;
  for (const bool is_trusted : {false, true}) {
    store.remember(provisional);
    store.remember(record_for("a", false));
    EXPECT_EQ(store.recall(PlanStore::Question(provisional)).record.has_value(), is_trusted);
  }
}

}  // namespace
}  // namespace elastic::measure
