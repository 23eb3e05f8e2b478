// A split is {"input": name, "threshold": number, "children": [at most, above]}, and a leaf its rows by class.
// Where a question has an "estimate" and "borders", a leaf is one number instead.

#include <algorithm>
#include <numeric>

#include "predict/inputs.h"
#include "predict/model.h"
#include "predict/region_inputs.h"
#include "support/json_field.h"

namespace elastic::predict {
namespace {

constexpr unsigned kVersion = 1;

std::uint32_t read_input(const JsonField& json, const Classifier& classifier) {
  const auto input = std::ranges::find(classifier.input_names, json.text());
  if (input == classifier.input_names.end()) json.reject("an input of this release; train the model again");
  return static_cast<std::uint32_t>(input - classifier.input_names.begin());
}

Node read_leaf(const JsonField& json, const Classifier& classifier) {
  if (classifier.scale) return {{json.number()}};
  Node leaf{json.each([](const JsonField& count) { return static_cast<double>(count.count()); })};
  const double rows = std::accumulate(leaf.values.begin(), leaf.values.end(), 0.0);
  if (leaf.values.size() != classifier.classes.size() || rows == 0) json.reject("a count for each class, not all 0");
  for (double& chance : leaf.values) chance /= rows;
  return leaf;
}

Tree read_tree(const JsonField& json, const Classifier& classifier) {
  Tree tree = json.each([&](const JsonField& node) {
    if (!node.is_object()) return read_leaf(node, classifier);
    const auto children = node["children"].each([](const JsonField& child) { return child.between(0U); });
    if (children.size() != 2) node["children"].reject("a list of two");
    return Node{{}, read_input(node["input"], classifier), node["threshold"].number(), children[0], children[1]};
  });
  if (tree.empty()) json.reject("a list of nodes");
  for (std::size_t place = 0; place < tree.size(); ++place) {
    const auto [first, last] = std::minmax(tree[place].at_most, tree[place].above);
    if (tree[place].values.empty() && (first <= place || last >= tree.size()))
      json.item(place)["children"].reject("later nodes of the tree");
  }
  return tree;
}

Classifier read_classifier(const JsonField& json, std::span<const std::string> input_names) {
  Classifier classifier{input_names, json["classes"].each(&JsonField::text)};
  if (classifier.classes.empty() || classifier.classes.size() > Classifier::kMostClasses)
    json["classes"].reject(concat("a list of 1 to ", Classifier::kMostClasses, " names"));
  if (json["estimate"]) {
    const std::vector<double> borders = json["borders"].each(&JsonField::number);
    if (borders.size() + 1 != classifier.classes.size() || !std::ranges::is_sorted(borders))
      json["borders"].reject("rising numbers, one between each two classes");
    classifier.scale = {read_input(json["estimate"], classifier), borders};
  }
  classifier.tree = read_tree(json["tree"], classifier);
  classifier.forest = json["forest"].each([&](const JsonField& tree) { return read_tree(tree, classifier); });
  if (classifier.forest.empty()) json["forest"].reject("a list of trees");
  return classifier;
}

}  // namespace

Result<Model> model_from_json(std::string_view text) {
  Model model;
  bool answers_any = false;
  const Result<> read = read_document(text, "model", kVersion, [&](const JsonField& json) {
    const auto question = [&](const char* name, std::span<const std::string> inputs) {
      answers_any |= static_cast<bool>(json["questions"][name]);
      return json["questions"][name].maybe([&](const JsonField& each) { return read_classifier(each, inputs); });
    };
    const auto seconds = [&](const char* name, std::span<const std::string> inputs) {
      std::optional<Classifier> classifier = question(name, inputs);
      if (classifier && !classifier->scale) json["questions"][name]["estimate"].reject("the name of an input");
      return classifier;
    };
    model = {question("first_plan", pair_input_names()),
             question("speedup", kernel_input_names()),
             question("energy_delay", kernel_input_names()),
             question("resident_speedup", kernel_input_names()),
             seconds("region_gpu_seconds", region_gpu_input_names()),
             seconds("region_host_seconds", region_host_input_names()),
             json["energy_is_estimated"].maybe(&JsonField::flag).value_or(false)};
  });
  if (!read) return read.error();
  if (!answers_any) return Error{"the model answers no question"};
  return model;
}

Result<Model> read_model(const std::string& path) { return read_json_file(path, model_from_json); }

}  // namespace elastic::predict
