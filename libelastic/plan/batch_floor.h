#pragma once

#include <algorithm>

#include "plan/tuning.h"

namespace elastic::plan {

/// Gives paused work its turn, whether the server is never idle, waits for that very work, or has died.
class BatchFloor {
 public:
  /// Returns whether the batch must go on now.
  bool look(Time now, bool is_paused) {
    const Duration passed = std::max(now - seen_, Duration());
    if (was_paused_) yielded_ += passed;
    owed_ = std::max(owed_ + (was_paused_ ? passed : -passed * (kLongestYield / kTurnOfBatch)), Duration());
    const bool is_due = is_paused && owed_ >= kLongestYield;
    owed_ = std::min(owed_, kLongestYield);
    seen_ = now;
    was_paused_ = is_paused && !is_due;
    return is_due;
  }

  /// In all.
  Duration yielded() const { return yielded_; }

 private:
  Time seen_{};
  bool was_paused_ = false;
  Duration owed_{};
  Duration yielded_{};
};

}  // namespace elastic::plan
