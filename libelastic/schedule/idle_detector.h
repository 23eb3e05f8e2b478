#pragma once

#include <algorithm>
#include <optional>

#include "registry/clock.h"

namespace elastic::schedule {

/// Tells from the planner's looks at a stream whether it has stopped, or only pauses as it often does.
class IdleDetector {
 public:
  using Clock = registry::Clock;

  explicit IdleDetector(Clock::time_point last_busy = {}) : now_(last_busy), idle_since_(last_busy) {}

  void look(Clock::time_point now, bool is_busy) {
    const bool had_stopped = has_stopped();
    now_ = now;
    if (now - misjudged_at_ > registry::kAloneAfter) patience_ = {};
    if (is_busy && had_stopped && !is_gone()) {
      // Most often the look has come between the end of one launch and the call for the next.
      patience_ = patience_ == Clock::duration() ? kShortPause : std::min<Clock::duration>(2 * idle_for(), kGoneAfter);
      misjudged_at_ = now;
    }
    idle_since_ = is_busy ? std::nullopt : std::optional(idle_since_.value_or(now));
  }

  Clock::duration idle_for() const { return now_ - idle_since_.value_or(now_); }
  /// Its share may be lent meanwhile.
  bool has_stopped() const { return idle_since_ && idle_for() >= patience_; }
  /// It has left its rivals.
  bool is_gone() const { return idle_for() >= kGoneAfter; }
  /// How soon a look could find that it has stopped, if it is idle and has not yet.
  Clock::duration until_stopped() const {
    return idle_since_ && !has_stopped() ? patience_ - idle_for() : Clock::duration::max();
  }

 private:
  static constexpr std::chrono::microseconds kShortPause{100};
  static constexpr std::chrono::milliseconds kGoneAfter{4};

  Clock::time_point now_;
  std::optional<Clock::time_point> idle_since_;
  Clock::duration patience_{};
  Clock::time_point misjudged_at_;
};

}  // namespace elastic::schedule
