#include <algorithm>

#include "plan/formula.h"

namespace elastic::plan::formulas {

/// Leaves room for one block of whichever other kernel needs most.
double mpmax(double capacity, std::span<const Claim> claims, std::size_t own) {
  double largest = 0;
  for (std::size_t other = 0; other < claims.size(); ++other) {
    if (other != own) largest = std::max(largest, claims[other].block);
  }
  return capacity - largest;
}

}  // namespace elastic::plan::formulas
