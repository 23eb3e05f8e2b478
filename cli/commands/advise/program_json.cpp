#include "commands/advise/program_advice.h"
#include "terminal/json_text.h"

namespace elastic::cli {
namespace {

Json with_answers(Json subject, const std::optional<Comparison>& comparison) {
  for (const char* key : {"speedup", "energy_delay", "bottleneck", "reason", "cpu_seconds", "gpu_seconds"})
    subject[key] = nullptr;
  if (!comparison) return subject;
  subject["speedup"] = {{"class", comparison->speedup_class()}, {"estimate", comparison->speedup()}};
  if (const auto gain = comparison->energy_delay_gain())
    subject["energy_delay"] = {{"class", comparison->energy_delay_class()}, {"estimate", *gain}};
  subject["bottleneck"] = comparison->bottleneck;
  subject["reason"] = comparison->reason;
  subject["cpu_seconds"] = comparison->on_cpus.seconds;
  subject["gpu_seconds"] = comparison->on_gpu.seconds;
  return subject;
}

Json describe(const RegionAdvice& region) {
  Json described = with_answers({{"name", region.name.whole},
                                 {"function", region.name.function},
                                 {"file", region.name.file},
                                 {"line", region.name.line},
                                 {"calls", std::llround(region.traced.calls)},
                                 {"samples", region.traced.samples.size()},
                                 {"measured_seconds", region.traced.seconds},
                                 {"note", region.note}},
                                region.comparison);
  Json& features = described["features"];
  if (region.features) {
    for (const auto& [name, value, growth] : predict::kRegionFeatures)
      features[std::string(name)] = (*region.features).*value;
  }
  return described;
}

}  // namespace

std::string advice_as_json(const ProgramAdvice& advice) {
  const Target& target = advice.target;
  Json regions = Json::array();
  for (const RegionAdvice& region : advice.regions) regions.push_back(describe(region));
  return json_text({{"device", target.device ? Json(target.device->gpu->name) : Json()},
                    {"cpu_time", target.has_described_cpus ? "predicted" : "measured"},
                    {"resident", target.data == predict::Data::resident},
                    {"energy_is_estimated", energy_is_estimated(advice)},
                    {"note", what_is_missing(advice)},
                    {"program", with_answers({{"measured_seconds", advice.measured_seconds()},
                                              {"serial_seconds", advice.serial_seconds}},
                                             advice.whole)},
                    {"regions", std::move(regions)}});
}

}  // namespace elastic::cli
