#include "plan/stored_plan.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <set>

#include "tests/basics/scratch.h"

namespace elastic::plan {
namespace {

using ::testing::HasSubstr;

std::string stored() { return testing::contents_of(ELASTIC_PLAN_OF_VERSION_1); }

StoredPlan read(const std::string& text) { return (*stored_plan_from_json(text)).value_or(StoredPlan{}); }

std::string stored_with(std::string_view old, std::string_view replacement) {
  std::string text = stored();
  return text.replace(text.find(old), old.size(), replacement);
}

TEST(StoredPlan, OfEachKindThatAReleaseWroteLosesNothing) {
  std::set<StoredPlan::Kind> kinds;
  for (const auto& file : std::filesystem::directory_iterator(RELEASED_PLANS)) {
    const std::string text = testing::contents_of(file.path());
    EXPECT_EQ(to_json(read(text)), text) << file.path();
    kinds.insert(read(text).kind);
  }
  EXPECT_EQ(kinds.size(), 5U);
}

TEST(StoredPlan, OfVersion1OpensWhole) {
  const StoredPlan record = read(stored());
  ASSERT_EQ(record.tenants.size(), 2U);
  const Assignment first{{4, 128, 224}, Mode::slice, false, true, true, false, false, false, kShortSlices};
  EXPECT_EQ(record.plan(), (Plan{first, {}}));
  EXPECT_EQ(record.progress(), (Progress{0.875, 0.5}));
  EXPECT_EQ(record.tenants[1].kernels[1].blocks, 5'000'000'000U);
  EXPECT_EQ(to_json(record), stored());
}

TEST(StoredPlan, KeepsEveryMechanism) {
  StoredPlan record = read(stored());
  for (const Mode mode : std::span(kModes).subspan(1)) {
    record.tenants[0].assignment = {{4, 128, 224}, mode};
    EXPECT_EQ(read(to_json(record)).plan(), record.plan()) << name_of(mode);
  }
}

TEST(StoredPlan, OpensAsWindowsSavesIt) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : stored()) text += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(to_json(read(text)), stored());
}

TEST(StoredPlan, OfALaterVersionIsNeitherUsedNorAnError) {
  const auto record = stored_plan_from_json(R"({"version": 2, "anything": []})");
  ASSERT_TRUE(record);
  EXPECT_FALSE(record->has_value());
}

TEST(StoredPlan, DamageIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "not a JSON object"},
      {stored().substr(0, 200), "not a JSON object"},
      {std::string(1'000'000, '['), "not a JSON object"},
      {"{}", "version is missing"},
      {stored_with("\"sms\": 128", "\"sms\": 129"), "tenants[0].allotment.sms must be from 1 to 128"},
      {stored_with("\"of_each_sm\": 224", "\"of_each_sm\": 0"), ".of_each_sm must"},
      {stored_with("\"first_sm\": 4", "\"first_sm\": -4"), ".first_sm must"},
      {stored_with("\"first_sm\": 4", "\"first_sm\": 18446744073709551615"), ".first_sm must"},
      {stored_with("\"cycle\": 1", "\"cycle\": 4294967296"), ".cycle must"},
      {stored_with("1071.5", "0"), ".us must be from 1e-12"},
      {stored_with("\"shorter\"", "3"), ".slices must"},
      {stored_with("\"allotment\": null", "\"allotment\": 1"), "tenants[1].allotment must"},
      {stored_with("\"tenants\": [", "\"tenants\": [7, "), "tenants[0] must be an object"},
  };
  for (const auto& [text, expected] : cases) {
    const auto record = stored_plan_from_json(text);
    ASSERT_FALSE(record) << expected;
    EXPECT_THAT(record.error().message, HasSubstr(expected));
  }
}

TEST(StoredPlan, IsKnownInAnyOrderAndAnswersInTheQuestions) {
  const StoredPlan record = read(stored());
  StoredPlan question = record;
  std::swap(question.tenants[1].kernels[0], question.tenants[1].kernels[1]);
  std::swap(question.tenants[0], question.tenants[1]);
  question.tenants[1].kernels[0].blocks += 1000;
  question.tenants[1].kernels[0].microseconds = 3;
  ASSERT_EQ(question.identity(), record.identity());
  EXPECT_EQ(record.in_order_of(question).progress(), (Progress{0.5, 0.875}));
}

TEST(StoredPlan, AnotherGpuKernelSizeOrTermIsAnotherGroup) {
  for (const std::string& other :
       {stored_with("Some GPU", "Other GPU"), stored_with("scale", "shift"), stored_with("262144", "1024"),
        stored_with("\"threads\": 256", "\"threads\": 64"), stored_with("\"weight\": 2.0", "\"weight\": 3"),
        stored_with("0.9", "0.8"), stored_with("streams", "room")}) {
    EXPECT_NE(read(other).identity(), read(stored()).identity());
  }
}

}  // namespace
}  // namespace elastic::plan
