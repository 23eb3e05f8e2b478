#include "commands/model/fusion_model.h"

#include <cmath>
#include <sstream>

namespace elastic::cli {

Result<double> FusionModel::stages_for(double speedup, double operations) const {
  if (!std::isfinite(coefficient) || !std::isfinite(constant) || !std::isfinite(threads)) {
    return Error{"the coefficient, the constant and the threads must be finite"};
  }
  if (coefficient < 0 || constant < 0) return Error{"the coefficient and the constant cannot be negative"};
  if (std::isnan(operations) || operations < 1) return Error{"a stage must have at least 1 operation"};
  if (std::isnan(speedup) || speedup < 1) return Error{"the speed-up must be at least 1"};
  if (speedup >= threads) {
    std::ostringstream cause;
    cause << "no number of stages gives a speed-up of " << speedup << ": the model stays below the " << threads
          << " threads of a warp";
    return Error{cause.str()};
  }
  const double stages = (coefficient + constant / operations) * (speedup - 1) / (threads - speedup);
  if (!std::isfinite(stages)) return Error{"the number of stages is too large to compute"};
  return stages;
}

}  // namespace elastic::cli
