// The model's classes are names for programs. A user's own model may have others, which are printed as they are.

#include <algorithm>

#include "commands/advise/advice.h"
#include "support/kernel_names.h"
#include "support/text.h"
#include "support/user_text.h"
#include "terminal/terminal.h"

namespace elastic::cli {
namespace {

constexpr std::size_t kLongestName = 60;

std::string short_name(const std::string& mangled) { return shortened(names_of(mangled).full, kLongestName); }

std::string in_words(const predict::Extent& extent) {
  std::string text = concat(extent[0]);
  if (extent[1] != 1 || extent[2] != 1) text += concat(" x ", extent[1]);
  return extent[2] == 1 ? text : concat(text, " x ", extent[2]);
}

std::string in_words(const predict::Device& device) {
  return concat(device.gpu->name, ", beside ", threads_in_words(device.host));
}

/// Of one side of a plan, as bench/dataset/pairs.cpp names them.
std::string share_in_words(std::string_view share) {
  if (share == "native") return "as usual";
  if (share == "thin") return "with about one block on each SM";
  if (share.starts_with("each_")) return concat("on ", share.substr(share.find('_') + 1), "% of each SM");
  if (share.starts_with("sms_")) return concat("on its own ", share.substr(share.find('_') + 1), "% of the SMs");
  return concat("as ", printable(share));
}

std::string plan_in_words(std::string_view plan) {
  const std::vector<std::string_view> shares = split(plan, "+");
  if (shares.size() != 2) return "both " + share_in_words(plan);
  return concat("this kernel ", share_in_words(shares[0]), ", the other ", share_in_words(shares[1]));
}

std::string speedup_in_words(std::string_view range) {
  if (range == "under 1") return "the GPU is slower than the CPUs";
  return concat("the GPU is ", printable(range), " times as fast as the CPUs");
}

std::string winner_in_words(std::string_view side) {
  if (side == "cpu") return "the CPUs do better";
  return concat(side == "gpu" ? "the GPU" : printable(side), " does better");
}

std::string in_words(const Partner& partner) {
  return concat("run beside ", short_name(partner.name), " for up to ", fixed(partner.throughput, 1),
                " times the throughput", partner.first_plan ? ": try " + plan_in_words(*partner.first_plan) : "");
}

std::string path_in_words(const Answer& answer, std::string (*class_in_words)(std::string_view)) {
  std::string text =
      concat("a single decision tree ",
             answer.by_tree == answer.by_forest ? "agrees" : "says that " + class_in_words(answer.by_tree));
  std::vector<std::string> steps = answer.path.decisions;
  if (!answer.path.estimate.empty())
    steps.push_back(concat(answer.path.estimate, ", which it multiplies by ", answer.path.correction));
  for (const std::string& step : steps) text += concat(&step == steps.data() ? ": " : "; ", step);
  return text;
}

void add_rows(const KernelAdvice& kernel, const Advice& advice, bool with_tree_paths, Table& table) {
  const auto per_thread = [&](double count) { return fixed(count / kernel.features->threads, 0); };
  table.add_row({kernel.features ? per_thread(kernel.features->executed.total()) : "-",
                 kernel.features ? per_thread(kernel.features->loaded_bytes + kernel.features->stored_bytes) : "-",
                 kernel.seconds ? std::string(name_of(kernel.seconds->bottleneck())) : "-",
                 kernel.seconds ? concat(fixed(std::max(1.0, 100 * kernel.seconds->useful_share), 0), '%') : "-",
                 short_name(kernel.name)});
  if (std::string reason = reason_for(kernel); !reason.empty()) table.add_note(std::move(reason));
  for (const Partner& partner : kernel.partners) table.add_note(in_words(partner));
  if (kernel.speedup) {
    table.add_note((advice.data == predict::Data::resident ? "with its data staying there, "
                                                           : "counting copies to and from it, ") +
                   speedup_in_words(kernel.speedup->by_forest));
    if (with_tree_paths) table.add_note(path_in_words(*kernel.speedup, speedup_in_words));
  }
  if (kernel.energy_delay) {
    table.add_note(concat("weighing energy and time alike, ", winner_in_words(kernel.energy_delay->by_forest),
                          energy_is_estimated(advice) ? " (with estimated wattage)" : ""));
    if (with_tree_paths) table.add_note(path_in_words(*kernel.energy_delay, winner_in_words));
  }
}

}  // namespace

std::string threads_in_words(const predict::Processor& host) {
  return concat(fixed(host.units, 0), " threads of ", host.name);
}

std::string advice_as_text(const Advice& advice, bool with_tree_paths) {
  if (advice.kernels.empty()) return "The file holds no kernels\n";
  Table table({">INSTRUCTIONS", ">BYTES", "BOTTLENECK", ">SMS NEEDED", "KERNEL"});
  for (const KernelAdvice& kernel : advice.kernels) add_rows(kernel, advice, with_tree_paths, table);
  const std::string missing = what_is_missing(advice);
  const std::string assumptions =
      concat("Counts are for each thread of a grid of ", in_words(advice.launch.grid), " blocks of ",
             in_words(advice.launch.block), " threads", advice.device ? " on " + in_words(*advice.device) : "",
             ". An integer argument that is not given is taken to be the number of threads.",
             advice.device ? " A kernel gains nothing from more SMs than it needs. Throughput is against running the "
                             "two kernels one after the other."
                           : "",
             missing.empty() ? "" : " ", missing);
  const Terminal terminal = Terminal::of(stdout);
  return concat(table.render(terminal), '\n', terminal.paragraph(assumptions, 0));
}

}  // namespace elastic::cli
