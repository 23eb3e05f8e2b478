#include "commands/advise/advice.h"
#include "support/kernel_names.h"
#include "support/text.h"
#include "terminal/json_text.h"

namespace elastic::cli {
namespace {

Json describe(const std::optional<Answer>& answer) {
  if (!answer) return {};
  const auto& [decisions, estimate, correction] = answer->path;
  Json path = decisions;
  if (!estimate.empty()) path.push_back(concat(estimate, ", and such kernels reach ", correction, " times that"));
  return {{"class", answer->by_forest}, {"class_by_tree", answer->by_tree}, {"path", std::move(path)}};
}

Json describe(const KernelAdvice& kernel) {
  Json features;
  if (kernel.features) {
    for (const auto& [name, number] : named(*kernel.features)) features[name] = number;
  }
  Json partners = Json::array();
  for (const Partner& partner : kernel.partners) {
    partners.push_back({{"name", partner.name},
                        {"throughput", partner.throughput},
                        {"first_plan", partner.first_plan ? Json(*partner.first_plan) : Json()}});
  }
  return {{"name", kernel.name},
          {"signature", names_of(kernel.name).signature},
          {"reason", reason_for(kernel)},
          {"bottleneck", kernel.seconds ? Json(name_of(kernel.seconds->bottleneck())) : Json()},
          {"useful_share", kernel.seconds ? Json(kernel.seconds->useful_share) : Json()},
          {"partners", std::move(partners)},
          {"speedup", describe(kernel.speedup)},
          {"energy_delay", describe(kernel.energy_delay)},
          {"features", std::move(features)}};
}

}  // namespace

std::string advice_as_json(const Advice& advice) {
  Json kernels = Json::array();
  for (const KernelAdvice& kernel : advice.kernels) kernels.push_back(describe(kernel));
  return json_text({{"grid", advice.launch.grid},
                    {"block", advice.launch.block},
                    {"device", advice.device ? Json(advice.device->gpu->name) : Json()},
                    {"resident", advice.data == predict::Data::resident},
                    {"energy_is_estimated", energy_is_estimated(advice)},
                    {"note", what_is_missing(advice)},
                    {"kernels", std::move(kernels)}});
}

}  // namespace elastic::cli
