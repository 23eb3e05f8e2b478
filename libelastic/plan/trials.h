#pragma once

#include <optional>
#include <vector>

#include "plan/budget.h"
#include "plan/search.h"
#include "plan/window.h"

namespace elastic::plan {

/// The time in which each tenant does one step, taking turns.
Duration round_of(const Group& group);
/// What a plan promises to gain in so long is credited beforehand.
inline Duration advance_period(const Group& group) {
  return std::max(kAdvanceFor, kAdvanceForRounds * round_of(group));
}

/// Runs the search's trials one after another, as far as the budget allows.
class Trials {
 public:
  Trials(Group group, Budget& budget);

  /// The plan on trial, or between trials the best so far.
  const Plan& plan() const { return running_ ? next_.trial : next_.best; }
  const Plan& best() const { return next_.best; }
  bool is_over() const { return next_.trial.empty(); }
  const std::vector<Trial>& done() const { return done_; }
  bool is_running() const { return running_; }
  /// Whether a quick search has a new best plan, which is not native, since this was last asked.
  bool has_new_leader();
  /// So far, once there has been a trial.
  SearchResult result() const;

  /// Returns whether the plan changed, which calls for a new window. `since_settled` counts from the end of the last
  /// step that ran under another plan.
  bool advance(const Window& window, Duration since_settled);

  /// The tenants have finished so much work in so much of the GPU's time. The budget gets what that gains or loses.
  void account(Duration work, Duration elapsed);

  /// The tenants have parted. A trial that this happens to again and again has failed.
  void interrupt();

  /// The plan on trial cannot be put in force.
  void abandon() { conclude(std::nullopt, {}); }

 private:
  /// How long a trial may take before it counts as having starved somebody.
  Duration patience(bool has_reading) const;
  Duration most_loss() const { return kMostTrialLoss + 2 * round_; }
  /// What the next trial is likely to lose.
  Duration risk() const;
  bool has_lasted(const TrialLength& length, const Reading& reading) const;
  bool is_conclusive(const Reading& reading) const;
  bool is_hopeless(const Reading& reading) const;
  bool shows_tie(const Trial& trial) const;
  /// Without a reading the plan has failed.
  void conclude(const std::optional<Reading>& reading, Duration length);

  Group group_;
  Duration round_;
  Budget& budget_;
  std::vector<Trial> done_;
  NextTrial next_;
  Plan leader_;
  bool running_ = false;
  Duration aftermath_{};  ///< For so long, launches that were queued under the last trial may still be running.
  Duration gain_{};       ///< Of the plan on trial, over the fallback.
  int interruptions_ = 0;
};

}  // namespace elastic::plan
