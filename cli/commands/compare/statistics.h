#pragma once

#include <cstdint>
#include <span>

namespace elastic::cli {

/// A geometric mean of ratios, with its 95% confidence interval.
struct Ratio {
  double value = 1;
  double low = 1;
  double high = 1;
};

/// Pairs each numerator with its denominator, so that a drift of the machine cancels. Needs two pairs or more.
Ratio paired_ratio(std::span<const double> numerators, std::span<const double> denominators);

enum class Difference : std::uint8_t { none, above, below };

/// None if the interval holds 1, or the ratio is within 2% of it.
Difference difference_of(const Ratio& ratio);

/// Of one value or more.
double median_of(std::span<const double> values);

}  // namespace elastic::cli
