#pragma once

#include <optional>
#include <vector>

#include "measure/window.h"
#include "plan/search.h"
#include "registry/clock.h"
#include "schedule/budget.h"

namespace elastic::schedule {

/// Runs the search's trials one after another, as far as the budget allows.
class Trials {
 public:
  /// `round` is the time in which every tenant gets a cycle of launches done natively.
  Trials(plan::Contest contest, measure::GpuTime round, Budget& budget);

  /// The plan on trial, or between trials the best so far.
  const plan::Plan& plan() const { return running_ ? step_.trial : step_.best; }
  bool is_over() const { return step_.trial.empty(); }
  const std::vector<plan::Trial>& done() const { return done_; }
  bool is_running() const { return running_; }
  const plan::Trial& latest_of(const plan::Plan& plan) const { return plan::latest_of(done_, plan); }
  /// Whether a quick search has a new best plan, which is not native, since this was last asked.
  bool has_new_leader();
  /// So far, once there has been a trial.
  plan::SearchResult verdict() const;

  /// Returns whether the plan changed, which calls for a new window. `since_settled` counts from the end of the last
  /// launch that was queued under another plan.
  bool advance(const measure::Window& window, registry::Clock::duration since_settled);

  /// The tenants have parted. A trial that this happens to again and again has failed.
  void interrupt(registry::Clock::duration ran_for);

  /// The plan on trial cannot be put in force.
  void abandon();

 private:
  /// How long a trial may take before it counts as having starved somebody.
  measure::GpuTime patience(bool has_reading) const;
  bool is_conclusive(const measure::Reading& reading) const;
  bool is_hopeless(const measure::Reading& reading) const;
  /// Without a reading the plan has failed.
  void conclude(const std::optional<measure::Reading>& reading, measure::GpuTime length);

  plan::Contest contest_;
  measure::GpuTime round_;
  measure::GpuTime first_length_{};
  Budget& budget_;
  std::vector<plan::Trial> done_;
  plan::NextTrial step_;
  plan::Plan leader_;
  bool running_ = false;
  int interruptions_ = 0;
};

}  // namespace elastic::schedule
