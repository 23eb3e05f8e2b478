#include <algorithm>

#include "commands/advise/advice.h"
#include "predict/trips.h"
#include "support/kernel_names.h"
#include "support/text.h"
#include "terminal/json_text.h"
#include "terminal/terminal.h"

namespace elastic::cli {
namespace {

constexpr std::size_t kLongestName = 60;

bool energy_is_estimated(const Advice& advice) {
  return advice.model && (advice.model->energy_is_estimated || advice.device->host.watts_are_estimated);
}

/// Why there is less to say of it than of others, or how far to trust what is said.
std::string reason_for(const KernelAdvice& kernel) {
  if (!kernel.features) return "it has no PTX that can be read";
  if (!kernel.does_work()) return "no sampled thread touches memory: do --grid, --block and --arguments suit it?";
  if (kernel.features->is_rough) return "it is so large that only its first part was evaluated";
  if (kernel.features->assumed_loops == 0) return "";
  return concat("the trips of ", counted(static_cast<std::uint64_t>(kernel.features->assumed_loops), "loop"),
                " are assumed: ", fixed(predict::kAssumedTrips, 0), ", or half of a known bound");
}

std::string what_is_missing(const Advice& advice) {
  if (!advice.device) return "There is no --device, so these are only counts, which hold on any GPU.";
  if (!advice.model) return "There is no --model, so this is only what a roofline gives.";
  if (advice.model->energy_delay && !(advice.device->gpu->watts && advice.device->host.watts)) {
    return "The device's description lacks a wattage, so there is no answer on energy.";
  }
  return "";
}

Json describe(const std::optional<Answer>& answer) {
  if (!answer) return {};
  return {{"class", answer->by_forest}, {"class_by_tree", answer->by_tree}, {"path", answer->path}};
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

std::string short_name(const std::string& mangled) { return shortened(names_of(mangled).full, kLongestName); }

std::string in_words(const predict::Extent& extent) {
  std::string text = concat(extent[0]);
  if (extent[1] != 1 || extent[2] != 1) text += concat(" x ", extent[1]);
  return extent[2] == 1 ? text : concat(text, " x ", extent[2]);
}

std::string in_words(const predict::Device& device) {
  return concat(device.gpu->name, ", beside ", fixed(device.host.units, 0), " threads of ", device.host.name);
}

std::string in_words(const Answer& answer) {
  std::string text = concat(answer.by_forest, ". The pruned tree ",
                            answer.by_tree == answer.by_forest ? "agrees" : "says " + answer.by_tree);
  for (const std::string& step : answer.path) text += concat(&step == answer.path.data() ? ": " : "; ", step);
  return text;
}

std::string in_words(const std::vector<Partner>& partners) {
  std::string text;
  for (const Partner& partner : partners) {
    text += concat(text.empty() ? "" : ", ", short_name(partner.name), " (up to ", fixed(partner.throughput, 1), 'x',
                   partner.first_plan ? ", first try " + *partner.first_plan : "", ')');
  }
  return text;
}

void add_rows(const KernelAdvice& kernel, const Advice& advice, Table& table) {
  const auto per_thread = [&](double count) { return fixed(count / kernel.features->threads, 0); };
  table.add_row({kernel.features ? per_thread(kernel.features->executed.total()) : "-",
                 kernel.features ? per_thread(kernel.features->loaded_bytes + kernel.features->stored_bytes) : "-",
                 kernel.seconds ? std::string(name_of(kernel.seconds->bottleneck())) : "-",
                 kernel.seconds ? concat(fixed(std::max(1.0, 100 * kernel.seconds->useful_share), 0), '%') : "-",
                 short_name(kernel.name)});
  if (std::string reason = reason_for(kernel); !reason.empty()) table.add_note(std::move(reason));
  if (!kernel.partners.empty()) table.add_note("best partners: " + in_words(kernel.partners));
  if (kernel.speedup) table.add_note("speed-up over the CPUs, with transfers: " + in_words(*kernel.speedup));
  if (kernel.energy_delay) {
    table.add_note(concat("lower energy-delay product", energy_is_estimated(advice) ? " (an estimate): " : ": ",
                          in_words(*kernel.energy_delay)));
  }
}

}  // namespace

std::string advice_as_json(const Advice& advice) {
  Json kernels = Json::array();
  for (const KernelAdvice& kernel : advice.kernels) kernels.push_back(describe(kernel));
  return json_text({{"grid", advice.launch.grid},
                    {"block", advice.launch.block},
                    {"device", advice.device ? Json(advice.device->gpu->name) : Json()},
                    {"energy_is_estimated", energy_is_estimated(advice)},
                    {"note", what_is_missing(advice)},
                    {"kernels", std::move(kernels)}});
}

std::string advice_as_text(const Advice& advice) {
  if (advice.kernels.empty()) return "The file holds no kernels\n";
  Table table({">INSTRUCTIONS", ">BYTES", "BOTTLENECK", ">USEFUL SHARE", "KERNEL"});
  for (const KernelAdvice& kernel : advice.kernels) add_rows(kernel, advice, table);
  const std::string missing = what_is_missing(advice);
  const std::string assumptions =
      concat("Counts are for each thread of a grid of ", in_words(advice.launch.grid), " blocks of ",
             in_words(advice.launch.block), " threads", advice.device ? " on " + in_words(*advice.device) : "",
             ". An integer argument that is not given is taken to be the number of threads.",
             missing.empty() ? "" : " ", missing);
  const Terminal terminal = Terminal::of(stdout);
  return concat(table.render(terminal), '\n', terminal.paragraph(assumptions, 0));
}

}  // namespace elastic::cli
