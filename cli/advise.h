#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels.h"
#include "predict/features.h"
#include "predict/model.h"
#include "predict/roofline.h"

// What the parts of `elastic advise` share.
namespace elastic::cli {

struct Partner {
  std::string name;
  double throughput = 0;
  std::optional<std::string> first_plan;
};

struct Answer {
  std::string by_forest;
  std::string by_tree;
  std::vector<std::string> path;
};

struct KernelAdvice {
  std::string name;
  std::optional<predict::Features> features;   ///< It needs PTX.
  std::optional<predict::GpuSeconds> seconds;  ///< These also need a device.
  std::vector<Partner> partners;
  std::optional<Answer> speedup;  ///< And these a model.
  std::optional<Answer> energy_delay;
};

struct Advice {
  predict::Launch launch;
  std::optional<predict::Device> device;
  std::optional<predict::Model> model;
  std::vector<KernelAdvice> kernels;
};

/// The file's kernels, with their features. If `only` is not empty, those of that name, mangled or not.
Result<std::vector<KernelAdvice>> kernels_to_advise_on(const Input& input, const std::string& only,
                                                       const predict::Launch& launch);

std::string advice_as_json(const Advice& advice);
std::string advice_as_text(const Advice& advice);

}  // namespace elastic::cli
