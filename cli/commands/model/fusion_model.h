#pragma once

#include "support/result.h"

namespace elastic::cli {

/// Melnyk and Kozak's break-even (2016): a speed-up S needs ((coefficient M + constant) / M)(S - 1) / (threads - S)
/// fused stages of M operations each.
struct FusionModel {
  double coefficient = 26;  ///< As the paper prints it and its table follows. Its own constants give 36.
  double constant = 10;
  double threads = 32;

  /// `operations` may be infinite.
  Result<double> stages_for(double speedup, double operations) const;
};

}  // namespace elastic::cli
