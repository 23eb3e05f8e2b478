#include "commands/compare/comparison.h"

#include <algorithm>
#include <array>
#include <utility>

#include "commands/compare/statistics.h"
#include "support/text.h"
#include "terminal/json_text.h"

namespace elastic::cli {
namespace {

constexpr std::size_t kLineColumns = 160;
constexpr double kWideInterval = 1.2;

bool has_energy(const Comparison& comparison) {
  const auto is_complete = [](const Series& series) { return series.joules.size() == series.seconds.size(); };
  return is_complete(comparison.native) && is_complete(comparison.elastic);
}

Ratio speedup_of(const Comparison& comparison) {
  return paired_ratio(comparison.native.seconds, comparison.elastic.seconds);
}

Ratio energy_ratio_of(const Comparison& comparison) {
  return paired_ratio(comparison.elastic.joules, comparison.native.joules);
}

std::string interval_of(const Ratio& ratio) {
  return concat("95% confidence: ", fixed(ratio.low, 2), " to ", fixed(ratio.high, 2));
}

Cell time_verdict(const Ratio& speedup) {
  const std::string figure = concat(fixed(speedup.value, 2), " times as fast");
  const Difference difference = difference_of(speedup);
  if (difference == Difference::above)
    return {concat("faster: ", figure, " (", interval_of(speedup), ')'), Colour::green};
  if (difference == Difference::below)
    return {concat("slower: ", figure, " (", interval_of(speedup), ')'), Colour::red};
  return concat("no difference (", figure, "; ", interval_of(speedup), ')');
}

Cell energy_verdict(const Comparison& comparison) {
  if (!has_energy(comparison)) return {"not measured: no GPU's energy counter moved in every run", Colour::faint};
  const Ratio ratio = energy_ratio_of(comparison);
  const std::string figure = concat(fixed(ratio.value, 2), " of native's");
  const Difference difference = difference_of(ratio);
  if (difference == Difference::below) return {concat("less: ", figure, " (", interval_of(ratio), ')'), Colour::green};
  if (difference == Difference::above) return {concat("more: ", figure, " (", interval_of(ratio), ')'), Colour::yellow};
  return concat("no difference (", figure, "; ", interval_of(ratio), ')');
}

Cell output_verdict(const OutputVerdict& output) {
  switch (output.sameness) {
    case Sameness::empty: return "none to compare";
    case Sameness::same: return {"the same in every run", Colour::green};
    case Sameness::same_where_stable:
      return {concat("the same, but for ", counted(output.varying_words, "word"), " in which native runs differ too"),
              Colour::green};
    case Sameness::unknown: return {"cannot be compared: native runs differ from one another", Colour::yellow};
    case Sameness::different: break;
  }
  return {output.line == 0 ? "DIFFERENT, after the first MiB" : concat("DIFFERENT, first in line ", output.line),
          Colour::red};
}

void add_series(Table& table, const char* name, const Series& series, bool with_energy) {
  const auto seconds = [](double value) { return fixed(value, 3) + " s"; };
  const auto [shortest, longest] = std::ranges::minmax(series.seconds);
  table.add_row({name, concat(series.seconds.size()), seconds(median_of(series.seconds)), seconds(shortest),
                 seconds(longest), seconds(series.warm_up_seconds),
                 with_energy ? fixed(median_of(series.joules), 0) + " J" : "-"});
}

Json describe(const Series& series, bool with_energy) {
  return {{"seconds", series.seconds},
          {"warm_up_seconds", series.warm_up_seconds},
          {"joules", with_energy ? Json(series.joules) : Json()}};
}

Json describe(const Ratio& ratio, const char* above, const char* below) {
  const std::array verdicts = {"no difference", above, below};
  return {{"ratio", ratio.value},
          {"low", ratio.low},
          {"high", ratio.high},
          {"verdict", verdicts.at(static_cast<std::size_t>(difference_of(ratio)))}};
}

Json describe(const OutputVerdict& output) {
  constexpr std::array kNames = {"empty", "same", "same_where_stable", "different", "unknown"};
  const Json first_difference = {
      {"line", output.line}, {"native", output.native_line}, {"elastic", output.elastic_line}};
  return {{"verdict", kNames.at(static_cast<std::size_t>(output.sameness))},
          {"varying_words", output.varying_words},
          {"first_difference", output.line == 0 ? Json() : first_difference}};
}

}  // namespace

std::string as_text(const Comparison& comparison, const Terminal& terminal) {
  Table runs({"", ">RUNS", ">MEDIAN", ">SHORTEST", ">LONGEST", ">WARM-UP", ">ENERGY"});
  add_series(runs, "native", comparison.native, has_energy(comparison));
  add_series(runs, "elastic", comparison.elastic, has_energy(comparison));

  Table verdicts({"", ""});
  const Ratio speedup = speedup_of(comparison);
  verdicts.add_row({"time", time_verdict(speedup)});
  if (difference_of(speedup) == Difference::none && speedup.high > kWideInterval * speedup.low) {
    verdicts.add_row({"", "The times vary widely, which could hide one. Try more --runs."});
  }
  verdicts.add_row({"energy", energy_verdict(comparison)});
  verdicts.add_row({"output", output_verdict(comparison.output)});
  if (comparison.output.line != 0) {
    verdicts.add_row({"", "native:  " + shortened(comparison.output.native_line, kLineColumns)});
    verdicts.add_row({"", "elastic: " + shortened(comparison.output.elastic_line, kLineColumns)});
  }
  const char* label = "library";
  for (const std::string& line : comparison.summary) verdicts.add_row({std::exchange(label, ""), line});
  return concat(runs.render(terminal), '\n', verdicts.render(terminal));
}

std::string as_json(const Comparison& comparison) {
  const bool with_energy = has_energy(comparison);
  return json_text({{"native", describe(comparison.native, with_energy)},
                    {"elastic", describe(comparison.elastic, with_energy)},
                    {"speedup", describe(speedup_of(comparison), "faster", "slower")},
                    {"energy", with_energy ? describe(energy_ratio_of(comparison), "more", "less") : Json()},
                    {"output", describe(comparison.output)},
                    {"summary", comparison.summary}});
}

}  // namespace elastic::cli
