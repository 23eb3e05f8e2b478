#include "commands/compare/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

namespace elastic::cli {
namespace {

constexpr double kNegligible = 0.02;

/// The 97.5th percentile of Student's t.
double critical_t(std::size_t degrees_of_freedom) {
  constexpr std::array kTable = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228};
  if (degrees_of_freedom <= kTable.size()) return kTable.at(degrees_of_freedom - 1);
  // Its series around the normal distribution's.
  const auto degrees = static_cast<double>(degrees_of_freedom);
  return 1.960 + 2.372 / degrees + 2.822 / (degrees * degrees);
}

}  // namespace

Ratio paired_ratio(std::span<const double> numerators, std::span<const double> denominators) {
  std::vector<double> logarithms(numerators.size());
  std::ranges::transform(numerators, denominators, logarithms.begin(),
                         [](double a, double b) { return std::log(a / b); });
  const auto count = static_cast<double>(logarithms.size());
  const double mean = std::accumulate(logarithms.begin(), logarithms.end(), 0.0) / count;
  double squares = 0;
  for (const double logarithm : logarithms) squares += (logarithm - mean) * (logarithm - mean);
  const double margin = critical_t(logarithms.size() - 1) * std::sqrt(squares / (count - 1) / count);
  return {std::exp(mean), std::exp(mean - margin), std::exp(mean + margin)};
}

Difference difference_of(const Ratio& ratio) {
  if (std::abs(ratio.value - 1) < kNegligible) return Difference::none;
  if (ratio.low > 1) return Difference::above;
  return ratio.high < 1 ? Difference::below : Difference::none;
}

double median_of(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

}  // namespace elastic::cli
