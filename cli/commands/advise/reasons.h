#pragma once

#include "commands/advise/program_advice.h"

// Each gives a comparison its bottleneck and its reason.
namespace elastic::cli {

/// `parts` and `kernel_seconds` are of one call.
void explain(Comparison& comparison, const predict::RegionFeatures& features, const predict::GpuSeconds& parts,
             double kernel_seconds, double calls);

/// `kept_seconds` stay on the CPUs, and `longest` takes most of the GPU's time.
void explain_whole(Comparison& whole, double kept_seconds, const RegionAdvice& longest);

}  // namespace elastic::cli
