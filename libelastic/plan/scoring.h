#pragma once

#include <cstddef>
#include <vector>

#include "plan/division.h"
#include "plan/trial_history.h"

namespace elastic::plan {

/// The tenants by rising value.
std::vector<std::size_t> order_by(const std::vector<double>& values);

/// Compares divisions by trying them, and makes the moves that every search needs.
class Scoring {
 public:
  Scoring(const Group& group, TrialHistory& history, const Trial& baseline)
      : group_(group), history_(history), baseline_(baseline) {}

  const Group& group() const { return group_; }
  bool wants_trial() const { return history_.wants_trial(); }
  void allow_another_trial() { history_.allow_another_trial(); }

  const Trial& baseline() const { return baseline_; }

  /// Null if it has not been tried.
  const Trial* measured(const Division& division) { return history_.measured(to_plan(group_, division)); }
  double throughput_ratio(const Trial& trial) const;
  double score(const Trial* trial) const;
  double score(const Division& division) { return score(measured(division)); }

  /// Takes the candidate, and returns true, if it is clearly better.
  bool improve(Division& division, const Division& candidate);
  /// Moves shares while that helps.
  void climb(Division& division, double stride);

 private:
  const Group& group_;
  TrialHistory& history_;
  const Trial& baseline_;
};

}  // namespace elastic::plan
