#pragma once

#include <cstddef>
#include <vector>

#include "plan/division.h"
#include "plan/trial_history.h"

namespace elastic::plan {

/// Merits are logarithms, so this is about the fraction by which two trials of one plan differ.
inline constexpr double kNoise = 0.005;
/// The part of the baseline's throughput that a plan must keep.
inline constexpr double kLeastThroughput = 0.985;

/// The tenants by rising value.
std::vector<std::size_t> order_by(const std::vector<double>& values);

/// Compares divisions by trying them, and makes the moves that every search needs.
class Scoring {
 public:
  Scoring(const Contest& contest, TrialHistory& replay, const Trial& baseline)
      : contest_(contest), replay_(replay), baseline_(baseline) {}

  const Contest& contest() const { return contest_; }
  bool wants_trial() const { return replay_.wants_trial(); }
  void allow_another_trial() { replay_.allow_another_trial(); }

  const Trial& baseline() const { return baseline_; }

  /// Null if it has not been tried.
  const Trial* measured(const Division& division) { return replay_.measured(to_plan(contest_, division)); }
  double throughput_ratio(const Trial& trial) const;
  double score(const Trial* trial) const;
  double score(const Division& division) { return score(measured(division)); }

  /// Takes the candidate, and returns true, if it is clearly better.
  bool improve(Division& division, const Division& candidate);
  /// Moves shares while that helps.
  void climb(Division& division, double stride);

 private:
  const Contest& contest_;
  TrialHistory& replay_;
  const Trial& baseline_;
};

}  // namespace elastic::plan
