#include "predict/model.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "predict/inputs.h"

namespace elastic::predict {
namespace {

using testing::HasSubstr;

constexpr std::string_view kModel = R"({"format": "elastic-model", "version": 1, "questions": {"speedup": {
  "classes": ["low", "high"],
  "tree": [{"input": "memory_load", "threshold": 0.1, "children": [1, 2]}, [1, 9], [5, 0]],
  "forest": [[[3, 2]], [[3, 2]], [[0, 1]]]}}})";

Inputs with_memory_load(float load) {
  Inputs inputs(kernel_input_names().size());
  inputs[std::ranges::find(kernel_input_names(), "memory_load") - kernel_input_names().begin()] = load;
  return inputs;
}

std::string error_after_replacing(std::string_view old, std::string_view by) {
  std::string text(kModel);
  const Result<Model> model = model_from_json(text.replace(text.find(old), old.size(), by));
  return model ? "" : model.error().message;
}

TEST(Model, AThresholdIsNotRoundedToSinglePrecision) {
  const Classifier speedup = *model_from_json(kModel)->speedup;
  EXPECT_EQ(speedup.by_tree(with_memory_load(0.1F)), "low");
  EXPECT_EQ(speedup.by_tree(with_memory_load(std::nextafter(0.1F, 0.0F))), "high");
}

TEST(Model, AForestAveragesChancesAndDoesNotCountVotes) {
  EXPECT_EQ(model_from_json(kModel)->speedup->by_forest(with_memory_load(0)), "high");
}

TEST(Model, TellsItsPath) {
  const Classifier speedup = *model_from_json(kModel)->speedup;
  EXPECT_THAT(speedup.path_of_tree(with_memory_load(0.75)).decisions,
              testing::ElementsAre("memory load is 0.75, above 0.1"));
  EXPECT_THAT(speedup.path_of_tree(with_memory_load(0)).decisions,
              testing::ElementsAre("memory load is 0, at most 0.1"));
}

TEST(Model, CorrectsAnEstimateAndThenFindsItsClass) {
  const std::string text = R"({"format": "elastic-model", "version": 1, "questions": {"speedup": {
    "classes": ["low", "high"], "estimate": "memory_load", "borders": [2], "tree": [0], "forest": [[0], [1.4]]}}})";
  const Classifier speedup = *model_from_json(text)->speedup;
  EXPECT_EQ(speedup.by_tree(with_memory_load(1)), "low");
  EXPECT_EQ(speedup.by_tree(with_memory_load(2)), "high");
  EXPECT_EQ(speedup.by_forest(with_memory_load(1)), "high");
  const Path path = speedup.path_of_tree(with_memory_load(2));
  EXPECT_EQ(path.estimate, "memory load is 2");
  EXPECT_EQ(path.correction, "1");
}

TEST(ModelFile, NamesWhatIsWrong) {
  EXPECT_THAT(error_after_replacing("elastic-model", "elastic-device"), HasSubstr("not a model file"));
  EXPECT_THAT(error_after_replacing("\"version\": 1", "\"version\": 2"), HasSubstr("version 1"));
  EXPECT_THAT(error_after_replacing("speedup", "weather"), HasSubstr("no question"));
  EXPECT_THAT(error_after_replacing("memory_load", "first_memory_load"),
              HasSubstr("tree[0].input must be an input of this release"));
  EXPECT_THAT(error_after_replacing("[1, 2]", "[0, 2]"), HasSubstr("tree[0].children must be later nodes"));
  EXPECT_THAT(error_after_replacing("[1, 2]", "[1, 3]"), HasSubstr("tree[0].children must be later nodes"));
  EXPECT_THAT(error_after_replacing("[1, 2]", "[1, -2]"), HasSubstr("tree[0].children[1] must be a whole number"));
  EXPECT_THAT(error_after_replacing("[1, 2]", "[1]"), HasSubstr("a list of two"));
  EXPECT_THAT(error_after_replacing("0.1", "null"), HasSubstr("questions.speedup.tree[0].threshold must be a number"));
  EXPECT_THAT(error_after_replacing("[1, 9]", "[1, 9, 1]"), HasSubstr("each class"));
  EXPECT_THAT(error_after_replacing("[1, 9]", "[0, 0]"), HasSubstr("not all 0"));
  EXPECT_THAT(error_after_replacing("[[0, 1]]", "[]"), HasSubstr("list of nodes"));
  EXPECT_THAT(error_after_replacing("\"low\"", "7"), HasSubstr("classes"));
  EXPECT_THAT(error_after_replacing("\"tree\"", R"("estimate": "waves", "borders": [1, 2], "tree")"),
              HasSubstr("borders"));
  EXPECT_THAT(error_after_replacing("\"tree\"", R"("estimate": "waves", "borders": [1], "tree")"),
              HasSubstr("tree[1] must be a number"));
  EXPECT_THAT(error_after_replacing("forest", "wood"), HasSubstr("forest is missing"));
}

TEST(ModelFile, IsRefusedWhereverItIsCut) {
  for (std::size_t length = 0; length < kModel.size(); ++length) {
    EXPECT_THAT(model_from_json(kModel.substr(0, length)).error().message, HasSubstr("cut short"));
  }
}

TEST(ModelFile, MayBeAnyJson) {
  for (const std::string& text :
       {std::string("[]"), std::string("3"), std::string(100'000, '[') + std::string(100'000, ']')}) {
    EXPECT_THAT(model_from_json(text).error().message, HasSubstr("not a model file"));
  }
}

}  // namespace
}  // namespace elastic::predict
