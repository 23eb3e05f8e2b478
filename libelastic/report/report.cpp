#include "report/report.h"

#include <nlohmann/json.hpp>

#include "support/text.h"

namespace elastic::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;

std::string reason_of(const Kernel& kernel) {
  const std::string_view last = message_of(kernel.last_reason);
  if (kernel.verdict.find(last) != std::string::npos) return kernel.verdict;
  return kernel.verdict.empty() ? std::string(last) : concat(kernel.verdict, "; ", last);
}

Json describe(const Occupancy& occupancy) {
  return {{"source", occupancy.source == Source::cupti ? "cupti" : "attributes"},
          {"blocks_per_sm", occupancy.blocks_per_sm},
          {"fraction", occupancy.fraction},
          {"limited_by", occupancy.limited_by},
          {"registers", occupancy.registers},
          {"shared_bytes", occupancy.shared_bytes},
          {"block_threads", occupancy.block_threads}};
}

Json describe(const Load& load) { return {{"warps", load.warps}, {"issue", load.issue}, {"memory", load.memory}}; }

Json describe(const Share& share) {
  return {{"sms", share.sms}, {"of_each_sm", share.of_each_sm}, {"of_gpu", share.of_gpu}};
}

Json describe(const Kernel& kernel) {
  Json launches;
  for (const Mode mode : kModes) launches[std::string(name_of(mode))] = kernel.launches[static_cast<std::size_t>(mode)];
  return {{"name", kernel.name},
          {"reason", reason_of(kernel)},
          {"launches", launches},
          {"occupancy", kernel.occupancy ? describe(*kernel.occupancy) : Json()},
          {"load", kernel.load ? describe(*kernel.load) : Json()},
          {"share", kernel.share ? describe(*kernel.share) : Json()},
          {"streams", kernel.streams}};
}

}  // namespace

std::string to_json(const Report& report) {
  Json kernels = Json::array();
  for (const Kernel& kernel : report.kernels) kernels.push_back(describe(kernel));
  const Json document = {{"version", kVersion}, {"policy", report.policy}, {"kernels", kernels}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace elastic::report
