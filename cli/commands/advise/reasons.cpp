#include "commands/advise/reasons.h"

#include <cmath>

#include "support/text.h"
#include "terminal/terminal.h"
#include "views/figures.h"

namespace elastic::cli {
namespace {

using views::percent_text;
using views::with_prefix;

std::string iterations_of(const predict::RegionFeatures& features) {
  return counted(std::llround(features.parallel_iterations), "parallel iteration");
}

std::string reason_in_kernel(const predict::RegionFeatures& f, const predict::GpuSeconds& parts) {
  if (parts.bottleneck() == predict::Bottleneck::latency) {
    return concat("its ", iterations_of(f), " cannot fill the GPU, and each is a chain of about ",
                  fixed(f.operation_depth, 0), " steps that wait for one another");
  }
  if (parts.bottleneck() == predict::Bottleneck::arithmetic) {
    return concat("it is arithmetic: ", fixed(f.instructions / (f.footprint_bytes + 1), 1),
                  " instructions for each byte of its data, in ", iterations_of(f));
  }
  const bool is_scattered = f.scattered_loads + f.scattered_stores > f.sequential_misses + f.strided_misses;
  return concat("it does little but ", is_scattered ? "jump about in " : "stream ", with_prefix(f.footprint_bytes, "B"),
                " a call, so the speed of memory decides");
}

}  // namespace

void explain(Comparison& comparison, const predict::RegionFeatures& features, const predict::GpuSeconds& parts,
             double kernel_seconds, double calls) {
  if (parts.transfers > kernel_seconds) {
    comparison.bottleneck = "transfers";
    comparison.reason = concat("copying ", with_prefix(features.transfer_bytes, "B"), " for each call is ",
                               percent_text(parts.transfers / (parts.transfers + kernel_seconds)), " of the GPU's time",
                               calls > 1 ? "; try --resident if the data can stay there" : "");
  } else if (2 * parts.launch > parts.kernel()) {
    comparison.bottleneck = "launches";
    comparison.reason =
        concat("the GPU's time is mostly launches, each for ",
               views::duration_text(comparison.on_cpus.seconds / calls / features.phases), " of the CPUs' work");
  } else if (parts.launch + parts.atomics >= parts.kernel()) {
    comparison.bottleneck = "atomics";
    comparison.reason = "its threads queue for atomic updates or locks";
  } else {
    comparison.bottleneck = name_of(parts.bottleneck());
    comparison.reason = reason_in_kernel(features, parts);
  }
}

void explain_whole(Comparison& whole, double kept_seconds, const RegionAdvice& longest) {
  if (2 * kept_seconds > whole.on_gpu.seconds) {
    whole.bottleneck = "serial";
    whole.reason = concat(percent_text(kept_seconds / whole.on_cpus.seconds),
                          " of its time stays on the CPU, so no port can make it more than ",
                          fixed(whole.on_cpus.seconds / kept_seconds, 1), " times as fast");
  } else {
    whole.bottleneck = longest.comparison->bottleneck;
    whole.reason =
        concat("the GPU would spend longest in ", longest.name.whole, ", where ", longest.comparison->reason);
  }
}

}  // namespace elastic::cli
