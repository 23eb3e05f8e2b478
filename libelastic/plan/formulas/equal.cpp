#include "plan/formula.h"

namespace elastic::plan::formulas {

/// Each of N tenants gets 1/N, or its weight's part.
double equal(double capacity, std::span<const Claim> claims, std::size_t own) {
  double weights = 0;
  for (const Claim& claim : claims) weights += claim.weight;
  return capacity * claims[own].weight / weights;
}

}  // namespace elastic::plan::formulas
