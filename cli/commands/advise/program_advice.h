#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/advise/advice.h"
#include "commands/advise/region_names.h"

// What `elastic advise` says of a program that it has run.
namespace elastic::cli {

/// Of all calls of a region, or of the whole program.
struct Cost {
  double seconds = 0;
  std::optional<double> joules;
};

struct Comparison {
  Cost on_cpus;
  Cost on_gpu;
  std::string bottleneck;  ///< Of the port.
  std::string reason;

  double speedup() const { return on_cpus.seconds / on_gpu.seconds; }
  std::string_view speedup_class() const;
  /// The CPUs' product of energy and time over the GPU's.
  std::optional<double> energy_delay_gain() const;
  std::string_view energy_delay_class() const { return energy_delay_gain() >= 1.0 ? "gpu" : "cpu"; }
};

struct RegionAdvice {
  RegionName name;
  TracedRegion traced;
  std::optional<predict::RegionFeatures> features;  ///< Of a mean call.
  std::optional<Comparison> comparison;             ///< It needs a device too.
  std::string note;                                 ///< Why there is less to say, or how far to trust it.
};

struct ProgramAdvice {
  Target target;
  double serial_seconds = 0;
  std::vector<RegionAdvice> regions;
  std::optional<Comparison> whole;

  double measured_seconds() const;
};

/// Fails if no region could be sampled.
Result<ProgramAdvice> advise_on_program(const std::vector<std::string>& command, const Target& target);

/// The wattage of this machine's CPUs always is.
bool energy_is_estimated(const ProgramAdvice& advice);
std::string what_is_missing(const ProgramAdvice& advice);
std::string advice_as_json(const ProgramAdvice& advice);
std::string advice_as_text(const ProgramAdvice& advice, bool with_features);

}  // namespace elastic::cli
