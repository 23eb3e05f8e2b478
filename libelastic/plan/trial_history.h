#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "plan/search.h"

namespace elastic::plan {

/// Lets a search be written as if it could measure at will. It is run again over the trials made so far, and the first
/// plan that it asks for in vain is the next to try.
class TrialHistory {
 public:
  TrialHistory(std::span<const Trial> trials, std::size_t most_trials) : trials_(trials), most_trials_(most_trials) {}

  /// Null if it has not been tried.
  const Trial* measured(const Plan& plan, bool thorough = false) {
    const auto found = std::ranges::find_if(
        trials_, [&](const Trial& trial) { return trial.thorough == thorough && trial.plan == plan; });
    if (found != trials_.end()) return &*found;
    if (!wanted_ && (thorough || trials_.size() < most_trials_))
      wanted_ = NextTrial{.trial = plan, .thorough = thorough};
    return nullptr;
  }

  void allow_another_trial() { ++most_trials_; }

  std::span<const Trial> trials() const { return trials_; }
  bool wants_trial() const { return wanted_.has_value(); }

  NextTrial step(Plan best) const {
    NextTrial step = wanted_.value_or(NextTrial{});
    step.best = std::move(best);
    return step;
  }

 private:
  std::span<const Trial> trials_;
  std::size_t most_trials_;
  std::optional<NextTrial> wanted_;
};

}  // namespace elastic::plan
