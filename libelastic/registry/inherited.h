#pragma once

#include <cuda.h>

#include <vector>

namespace elastic::registry {

/// The attributes that the stream gives its launches, but for its priority and those at their defaults. A launch that
/// we move to a stream of ours must bring them along.
std::vector<CUlaunchAttribute> read_inherited_attributes(CUstream stream);

}  // namespace elastic::registry
