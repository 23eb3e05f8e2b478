#include "predict/model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "support/text.h"

namespace elastic::predict {
namespace {

const Node& child_of(const Tree& tree, const Node& split, std::span<const float> inputs) {
  // As in scikit-learn, a single-precision input meets a double-precision threshold.
  return tree[inputs[split.input] <= split.threshold ? split.at_most : split.above];
}

const Node& leaf_of(const Tree& tree, std::span<const float> inputs) {
  const Node* node = tree.data();
  while (node->values.empty()) node = &child_of(tree, *node, inputs);
  return *node;
}

std::array<double, Classifier::kMostClasses> mean_of(std::span<const Tree> trees, std::span<const float> inputs) {
  std::array<double, Classifier::kMostClasses> sums{};
  for (const Tree& tree : trees) {
    const std::vector<double>& values = leaf_of(tree, inputs).values;
    for (std::size_t each = 0; each < values.size(); ++each) sums[each] += values[each];
  }
  // Rounding can make a tie here, as it does in scikit-learn.
  for (double& sum : sums) sum /= static_cast<double>(trees.size());
  return sums;
}

double quantity_by(std::span<const Tree> trees, const Scale& scale, std::span<const float> inputs) {
  return inputs[scale.input] * std::exp(mean_of(trees, inputs)[0]);
}

std::size_t class_by(std::span<const Tree> trees, const std::optional<Scale>& scale, std::span<const float> inputs) {
  if (scale)
    return std::ranges::upper_bound(scale->borders, quantity_by(trees, *scale, inputs)) - scale->borders.begin();
  const auto chances = mean_of(trees, inputs);
  return std::ranges::max_element(chances) - chances.begin();
}

std::string in_words(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

std::string rounded(double number) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.3g", number);
  return text.data();
}

}  // namespace

const std::string& Classifier::by_tree(std::span<const float> inputs) const {
  return classes[class_by({&tree, 1}, scale, inputs)];
}

const std::string& Classifier::by_forest(std::span<const float> inputs) const {
  return classes[class_by(forest, scale, inputs)];
}

double Classifier::quantity(std::span<const float> inputs) const { return quantity_by(forest, *scale, inputs); }

Path Classifier::path_of_tree(std::span<const float> inputs) const {
  Path path;
  for (const Node* node = tree.data(); node->values.empty(); node = &child_of(tree, *node, inputs)) {
    const float value = inputs[node->input];
    path.decisions.push_back(concat(in_words(input_names[node->input]), " is ", rounded(value),
                                    value <= node->threshold ? ", at most " : ", above ", rounded(node->threshold)));
  }
  if (scale) {
    path.estimate = concat(in_words(input_names[scale->input]), " is ", rounded(inputs[scale->input]));
    path.correction = rounded(std::exp(leaf_of(tree, inputs).values[0]));
  }
  return path;
}

}  // namespace elastic::predict
