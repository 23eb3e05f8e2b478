#include <algorithm>
#include <vector>

#include "plan/formula.h"

namespace elastic::plan::formulas {

/// Leaves room for one block of the median kernel. Of two in the middle, the larger counts.
double median(double capacity, std::span<const Claim> claims, std::size_t /*own*/) {
  std::vector<Claim> sorted(claims.begin(), claims.end());
  std::ranges::sort(sorted, {}, &Claim::block);
  return capacity - sorted[sorted.size() / 2].block;
}

}  // namespace elastic::plan::formulas
