#include "plan/formula.h"

namespace elastic::plan::formulas {

/// If the queued launches ask for more than there is, each gets its proportion. Otherwise nobody is held back.
double queuemold(double capacity, std::span<const Claim> claims, std::size_t own) {
  double asked = 0;
  for (const Claim& claim : claims) asked += claim.queued;
  return asked <= capacity ? capacity : claims[own].queued * capacity / asked;
}

}  // namespace elastic::plan::formulas
