#pragma once

#include <cstddef>
#include <vector>

#include "plan/division.h"
#include "plan/trial_history.h"

namespace elastic::plan {

/// The tenants by rising value.
std::vector<std::size_t> order_by(const std::vector<double>& values);

/// How well a trial serves each tenant, for what it is owed. They are even under a plan that is in balance.
std::vector<double> standings_in(const Group& group, const Trial& trial);

/// Of a tied group: the throughput that it might have if the trial's plan were turned to balance.
double speed_in_balance(const Group& group, const Trial& trial);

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
  /// Has loops of short blocks claim more at once, which gains up to 8% if their blocks are even.
  Division with_long_tickets(Division division) const;
  /// Tries letting the tenant that is natively furthest behind go first, with nothing divided.
  void try_priority();

  /// Moves shares while that helps.
  void climb(Division& division, double stride);

 private:
  const Group& group_;
  TrialHistory& history_;
  const Trial& baseline_;
};

}  // namespace elastic::plan
