#include "plan/progress.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/text.h"

namespace elastic::plan {
namespace {

double weighted_mean(const Group& group, const Progress& progress, double (*value_of)(double)) {
  double sum = 0;
  double weights = 0;
  for (std::size_t i = 0; i < progress.size(); ++i) {
    sum += group.tenants[i].goals.weight * value_of(progress[i]);
    weights += group.tenants[i].goals.weight;
  }
  return sum / weights;
}

}  // namespace

double throughput_of(const Progress& progress) { return std::accumulate(progress.begin(), progress.end(), 0.0); }

double worth_of(const Group& group, const Progress& progress) {
  return weighted_mean(group, progress, [](double each) { return each; });
}

double merit_of(const Group& group, const Progress& progress) {
  return weighted_mean(group, progress, [](double each) { return std::log(std::max(each, kStarved)); });
}

double slowdown_of(const Group& group, const Progress& progress) {
  return weighted_mean(group, progress, [](double each) { return 1 / std::max(each, kStarved); });
}

Progress by_demand(const Group& group, double throughput) {
  return {throughput * group.demand[0], throughput * group.demand[1]};
}

Progress in_step(const Group& group, const Progress& progress) {
  if (!group.is_tied) return progress;
  return by_demand(group, std::min(progress[0] / group.demand[0], progress[1] / group.demand[1]));
}

double unfairness_of(const Group& group, const Progress& progress) {
  return group.demand.empty() ? worth_of(group, progress) / std::exp(merit_of(group, progress)) - 1 : 0;
}

std::string describe(const Progress& progress) {
  std::string text;
  for (const double each : progress) text += concat(" ", std::lround(100 * each), "%");
  return text;
}

}  // namespace elastic::plan
