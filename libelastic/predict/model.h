#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace elastic::predict {

struct Node {
  /// Of a leaf: the chance of each class, or one correction. A node with none is a split, whose children come after it.
  std::vector<double> values;
  std::uint32_t input = 0;
  double threshold = 0;
  std::uint32_t at_most = 0;
  std::uint32_t above = 0;
};

using Tree = std::vector<Node>;

/// Classes that are ranges of a quantity. One input estimates it, and trees give the logarithm of a correction.
struct Scale {
  std::uint32_t input = 0;
  std::vector<double> borders;  ///< Each belongs to the class above it.
};

/// How a tree came to its answer, in words.
struct Path {
  std::vector<std::string> decisions;  ///< Such as "memory load is 0.9, above 0.55".
  std::string estimate;                ///< With a scale, such as "estimated speedup is 1.4".
  std::string correction;              ///< The factor on it that the decisions lead to.
};

/// A pruned tree and a forest for one question. They take the inputs of predict/inputs.h, and allocate only for words.
struct Classifier {
  static constexpr std::size_t kMostClasses = 16;

  const std::string& by_tree(std::span<const float> inputs) const;
  const std::string& by_forest(std::span<const float> inputs) const;
  /// With a scale: its estimate, corrected by the forest.
  double quantity(std::span<const float> inputs) const;
  Path path_of_tree(std::span<const float> inputs) const;

  std::span<const std::string> input_names;
  std::vector<std::string> classes;
  std::optional<Scale> scale;
  Tree tree;
  std::vector<Tree> forest;
};

/// A question is missing if the data set had no rows for it.
struct Model {
  std::optional<Classifier> first_plan;          ///< Takes a pair's inputs.
  std::optional<Classifier> speedup;             ///< Of the GPU over the CPUs, with transfers.
  std::optional<Classifier> energy_delay;        ///< The side whose product is lower.
  std::optional<Classifier> resident_speedup;    ///< Without transfers.
  std::optional<Classifier> region_gpu_seconds;  ///< These two are only asked for their quantity.
  std::optional<Classifier> region_host_seconds;
  bool energy_is_estimated = false;
};

Result<Model> model_from_json(std::string_view text);
/// An error names the file.
Result<Model> read_model(const std::string& path);

}  // namespace elastic::predict
