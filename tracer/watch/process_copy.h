#pragma once

#include "analyse/sampler.h"
#include "record.h"

namespace elastic::tracer {

/// Samples the region in a copy of this process, which is then thrown away with all that it changed.
Sample sample_in_a_copy(const Subject& subject);

/// A region that begins in such a copy is nested in the sampled one.
bool is_in_a_copy();

}  // namespace elastic::tracer
