#include "commands/advise/program_advice.h"
#include "support/text.h"
#include "terminal/terminal.h"
#include "views/figures.h"

namespace elastic::cli {
namespace {

void add_row(Table& table, double seconds, const std::string& calls, const std::optional<Comparison>& comparison,
             const std::string& name) {
  const bool has_energy = comparison && comparison->energy_delay_gain();
  table.add_row({views::duration_text(seconds), calls, std::string(comparison ? comparison->speedup_class() : "-"),
                 !has_energy                                 ? "-"
                 : comparison->energy_delay_class() == "gpu" ? "GPU"
                                                             : "CPU",
                 comparison ? comparison->bottleneck : "-", name});
  if (comparison) table.add_note(comparison->reason);
}

std::string in_words(const predict::RegionFeatures& features) {
  std::string text;
  for (const auto& [name, value, growth] : predict::kRegionFeatures)
    text +=
        concat(text.empty() ? "" : ", ", name, ' ', fixed(features.*value, growth == predict::Growth::ratio ? 2 : 0));
  return text;
}

std::string assumptions_of(const ProgramAdvice& advice) {
  const Target& target = advice.target;
  if (!target.device) return "";
  return concat("The speed-up is of ", target.device->gpu->name, " over ",
                target.has_described_cpus ? threads_in_words(target.device->host) : "this run", ", with the data ",
                target.data == predict::Data::resident ? "staying on the GPU" : "copied there and back for each call",
                ". ENERGY is the side that does better, weighing energy and time alike",
                energy_is_estimated(advice) ? " (with estimated wattage)" : "", ". ");
}

}  // namespace

std::string advice_as_text(const ProgramAdvice& advice, bool with_features) {
  Table table({">TIME", ">CALLS", "SPEED-UP", "ENERGY", "BOTTLENECK", "REGION"});
  for (const RegionAdvice& region : advice.regions) {
    add_row(table, region.traced.seconds, fixed(region.traced.calls, 0), region.comparison, region.name.whole);
    if (!region.note.empty()) table.add_note(region.note);
    if (region.features && (with_features || !region.comparison)) table.add_note(in_words(*region.features));
  }
  add_row(table, advice.serial_seconds, "-", std::nullopt, "the serial part");
  add_row(table, advice.measured_seconds(), "-", advice.whole, "the whole program");
  const Terminal terminal = Terminal::of(stdout);
  return concat(table.render(terminal), '\n', terminal.paragraph(assumptions_of(advice) + what_is_missing(advice), 0));
}

}  // namespace elastic::cli
