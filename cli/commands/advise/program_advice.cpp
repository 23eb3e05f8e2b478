#include "commands/advise/program_advice.h"

#include <algorithm>
#include <cmath>

#include "commands/advise/reasons.h"
#include "predict/host_time.h"
#include "predict/region_inputs.h"
#include "predict/region_time.h"
#include "support/text.h"

namespace elastic::cli {
namespace {

using predict::Growth;
using predict::RegionFeatures;

/// Of a thread whose work is known only from its time.
constexpr double kUsualInstructionsPerSecond = 6e9;

RegionFeatures completed(const WeightedSample& sample, double threads) {
  RegionFeatures features = sample.features;
  if (!sample.is_cut) return features;
  const double more = std::max(1.0, sample.seconds * threads * kUsualInstructionsPerSecond / features.instructions);
  scale(features, Growth::work, more);
  if (sample.depth_grows) {
    features.operation_depth *= more;
    features.load_depth *= more;
  }
  return features;
}

RegionFeatures mean_call_of(const TracedRegion& region) {
  RegionFeatures mean;
  double calls = 0;
  double instructions = 0;
  for (const WeightedSample& sample : region.samples) {
    const RegionFeatures features = completed(sample, region.threads);
    calls += sample.calls;
    instructions += sample.calls * (features.instructions + 1);
    for (const auto& [name, value, growth] : predict::kRegionFeatures)
      mean.*value += features.*value * sample.calls * (growth == Growth::ratio ? features.instructions + 1 : 1);
  }
  for (const auto& [name, value, growth] : predict::kRegionFeatures)
    mean.*value /= growth == Growth::ratio ? instructions : calls;
  return mean;
}

double corrected(const Target& target, std::optional<predict::Classifier> predict::Model::*question,
                 const predict::Inputs& inputs) {
  return target.model && (*target.model).*question ? ((*target.model).*question)->quantity(inputs) : inputs[0];
}

/// This machine's threads are taken to draw what the described ones do.
Cost cost_on_cpus(const Target& target, double seconds, double threads) {
  const predict::Processor& host = target.device->host;
  if (!host.watts) return {seconds};
  return {seconds, seconds * *host.watts * (target.has_described_cpus ? 1 : threads / host.units)};
}

void add(Cost& sum, const Cost& cost) {
  sum.seconds += cost.seconds;
  sum.joules = sum.joules && cost.joules ? std::optional(*sum.joules + *cost.joules) : std::nullopt;
}

Comparison compare(const TracedRegion& region, const RegionFeatures& features, const Target& target) {
  const predict::Gpu& gpu = *target.device->gpu;
  predict::GpuSeconds parts = predict::seconds_on(gpu, features);
  if (target.data == predict::Data::resident) parts.transfers = 0;
  const double kernel = corrected(target, &predict::Model::region_gpu_seconds, region_gpu_inputs(features, gpu));
  const double on_cpus = target.has_described_cpus
                             ? region.calls * corrected(target, &predict::Model::region_host_seconds,
                                                        region_host_inputs(features, target.device->host))
                             : region.seconds;
  Comparison comparison{cost_on_cpus(target, on_cpus, region.threads), {region.calls * (kernel + parts.transfers)}};
  if (const auto watts = watts_of(gpu, parts)) comparison.on_gpu.joules = *watts * comparison.on_gpu.seconds;
  explain(comparison, features, parts, kernel, region.calls);
  return comparison;
}

Comparison compare_whole(const ProgramAdvice& advice) {
  Comparison whole{{0, 0.0}, {0, 0.0}};
  double kept_seconds = advice.serial_seconds;
  double threads = 1;
  const RegionAdvice* longest = nullptr;
  for (const RegionAdvice& region : advice.regions) {
    threads = std::max(threads, region.traced.threads);
    if (!region.comparison) {
      kept_seconds += region.traced.seconds;
      continue;
    }
    add(whole.on_cpus, region.comparison->on_cpus);
    add(whole.on_gpu, region.comparison->on_gpu);
    if (longest == nullptr || region.comparison->on_gpu.seconds > longest->comparison->on_gpu.seconds)
      longest = &region;
  }
  for (Cost* side : {&whole.on_cpus, &whole.on_gpu}) add(*side, cost_on_cpus(advice.target, kept_seconds, threads));
  explain_whole(whole, kept_seconds, *longest);
  return whole;
}

}  // namespace

std::string_view Comparison::speedup_class() const {
  return speedup() < 1 ? "under 1" : speedup() < 2 ? "1 to 2" : speedup() < 10 ? "2 to 10" : "10 or more";
}

std::optional<double> Comparison::energy_delay_gain() const {
  if (!on_cpus.joules || !on_gpu.joules) return std::nullopt;
  return speedup() * *on_cpus.joules / *on_gpu.joules;
}

double ProgramAdvice::measured_seconds() const {
  double seconds = serial_seconds;
  for (const RegionAdvice& region : regions) seconds += region.traced.seconds;
  return seconds;
}

Result<ProgramAdvice> advise_on_program(const std::vector<std::string>& command, const Target& target) {
  const Result<TracedRun> run = trace(command);
  if (!run) return run.error();
  ProgramAdvice advice{target, run->serial_seconds};
  for (const TracedRegion& traced : run->regions) {
    RegionAdvice& region = advice.regions.emplace_back(RegionAdvice{name_of(traced), traced, {}, {}, traced.failure});
    if (traced.samples.empty()) continue;
    region.features = mean_call_of(traced);
    if (std::ranges::any_of(traced.samples, &WeightedSample::is_cut))
      region.note = "one iteration or task was too long to follow, so its work is judged from its time";
    if (target.device) region.comparison = compare(traced, *region.features, target);
  }
  if (std::ranges::none_of(advice.regions, [](const RegionAdvice& region) { return region.features.has_value(); }))
    return Error{concat("cannot follow the region ", advice.regions[0].name.whole, ": ", advice.regions[0].note)};
  if (target.device) advice.whole = compare_whole(advice);
  return advice;
}

bool energy_is_estimated(const ProgramAdvice& advice) {
  return energy_is_estimated(advice.target) || !advice.target.has_described_cpus;
}

std::string what_is_missing(const ProgramAdvice& advice) {
  const Target& target = advice.target;
  const bool has_model = target.model && target.model->region_gpu_seconds && target.model->region_host_seconds;
  if (target.device && !has_model) return "The model knows no regions, so these are uncorrected estimates.";
  return what_is_missing(target);
}

}  // namespace elastic::cli
