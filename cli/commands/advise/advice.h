#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/input/kernels.h"
#include "predict/features.h"
#include "predict/inputs.h"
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
  predict::Path path;
};

struct KernelAdvice {
  std::string name;
  bool is_asked_for = true;                    ///< The others are only there as partners.
  std::optional<predict::Features> features;   ///< It needs PTX.
  std::optional<predict::GpuSeconds> seconds;  ///< These also need a device.
  std::vector<Partner> partners;
  std::optional<Answer> speedup;  ///< And these a model.
  std::optional<Answer> energy_delay;

  /// One that only returns, as CUB adds to every program, would beat the CPUs and be the best partner of most others.
  bool does_work() const { return features && features->working_threads > 0; }
};

/// What the advice is for.
struct Target {
  std::optional<predict::Device> device;
  std::optional<predict::Model> model;
  predict::Data data = predict::Data::copied;
  bool has_described_cpus = false;  ///< A program is compared with the device's CPUs, and not with its run here.
};

struct Advice : Target {
  predict::Launch launch;
  std::vector<KernelAdvice> kernels;
};

/// The file's kernels, with their features. If `only` is not empty, it asks for those of that name, mangled or not. The
/// others then get no arguments, and are left out unless `with_partners`.
Result<std::vector<KernelAdvice>> kernels_to_advise_on(const Input& input, const std::string& only,
                                                       const predict::Launch& launch, bool with_partners);

/// Why there is less to say of it than of others, or how far to trust what is said.
std::string reason_for(const KernelAdvice& kernel);
std::string what_is_missing(const Target& target);
bool energy_is_estimated(const Target& target);
std::string threads_in_words(const predict::Processor& host);

std::string advice_as_json(const Advice& advice);
std::string advice_as_text(const Advice& advice, bool with_tree_paths);

}  // namespace elastic::cli
