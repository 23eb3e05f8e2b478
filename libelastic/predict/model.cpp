#include "predict/model.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "support/text.h"

namespace elastic::predict {
namespace {

const Node& child_of(const Tree& tree, const Node& split, std::span<const float> inputs) {
  // As in scikit-learn, a single-precision input meets a double-precision threshold.
  return tree[inputs[split.input] <= split.threshold ? split.at_most : split.above];
}

std::size_t likeliest(std::span<const Tree> trees, std::span<const float> inputs) {
  std::array<double, Classifier::kMostClasses> sums{};
  for (const Tree& tree : trees) {
    const Node* node = tree.data();
    while (node->chances.empty()) node = &child_of(tree, *node, inputs);
    for (std::size_t each = 0; each < node->chances.size(); ++each) sums[each] += node->chances[each];
  }
  // Rounding can make a tie here, as it does in scikit-learn.
  for (double& sum : sums) sum /= static_cast<double>(trees.size());
  return std::ranges::max_element(sums) - sums.begin();
}

std::string rounded(double number) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.3g", number);
  return text.data();
}

}  // namespace

const std::string& Classifier::by_tree(std::span<const float> inputs) const {
  return classes[likeliest({&tree, 1}, inputs)];
}

const std::string& Classifier::by_forest(std::span<const float> inputs) const {
  return classes[likeliest(forest, inputs)];
}

std::vector<std::string> Classifier::path_in_words(std::span<const float> inputs) const {
  std::vector<std::string> path;
  for (const Node* node = tree.data(); node->chances.empty(); node = &child_of(tree, *node, inputs)) {
    std::string name = input_names[node->input];
    std::ranges::replace(name, '_', ' ');
    const float value = inputs[node->input];
    path.push_back(concat(name, " is ", rounded(value), value <= node->threshold ? ", at most " : ", above ",
                          rounded(node->threshold)));
  }
  return path;
}

}  // namespace elastic::predict
