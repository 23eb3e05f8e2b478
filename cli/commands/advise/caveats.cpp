#include "commands/advise/advice.h"
#include "predict/trips.h"
#include "support/text.h"
#include "terminal/terminal.h"

namespace elastic::cli {

bool energy_is_estimated(const Target& target) {
  return target.model && (target.model->energy_is_estimated || target.device->host.watts_are_estimated);
}

std::string reason_for(const KernelAdvice& kernel) {
  if (!kernel.features) return "it has no PTX that can be read";
  if (!kernel.does_work()) return "no sampled thread touches memory: do --grid, --block and --arguments suit it?";
  if (kernel.features->is_rough) return "it is so large that only its first part was evaluated";
  if (kernel.features->assumed_loops == 0) return "";
  return concat("the trips of ", counted(static_cast<std::uint64_t>(kernel.features->assumed_loops), "loop"),
                " are assumed: ", fixed(predict::kAssumedTrips, 0), ", or half of a known bound");
}

std::string what_is_missing(const Target& target) {
  if (!target.device) return "There is no --device, so these are only counts, which hold on any GPU.";
  if (!target.model) return "There is no --model, so this is only what a roofline gives.";
  if (target.model->energy_delay && !(target.device->gpu->watts && target.device->host.watts)) {
    return "The device's description lacks a wattage, so there is no answer on energy.";
  }
  return "";
}

}  // namespace elastic::cli
