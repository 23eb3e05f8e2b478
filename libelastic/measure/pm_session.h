#pragma once

#include <cuda.h>

#include <memory>
#include <vector>

#include "measure/sample.h"
#include "support/result.h"

namespace elastic::measure {

/// CUPTI's PM sampling of one GPU, which has that GPU's counters to itself while it lives. Its calls take up to 0.2 s
/// and wait for no kernel.
class PmSession {
 public:
  /// Fails where counters are for administrators only, or in use.
  static Result<std::unique_ptr<PmSession>> start(const Cupti& cupti, CUdevice device);
  virtual ~PmSession() = default;

  /// The first 0.2 s or so.
  virtual Result<std::vector<Sample>> stop() = 0;
};

}  // namespace elastic::measure
