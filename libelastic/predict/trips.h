#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "predict/estimate.h"
#include "ptx/loop_nest.h"

namespace elastic::predict {

using ptx::Index;
using ptx::kNone;

/// Of a loop of the PTX whose end cannot be derived. The compiler may have unrolled the source's.
inline constexpr double kAssumedTrips = 16;

struct Forecast {
  ByThread<double> trips{};  ///< Still to come, and at least 1.
  bool is_assumed = false;
  /// Of those trips, the part that a thread makes, and a warp, if data may end the loop sooner.
  double thread_part = 1;
  double warp_part = 1;
};

/// Watches the branches out of a loop over its first trips, to tell how many more there will be.
class LoopExits {
 public:
  /// So many trips show whether a comparison moves by equal steps.
  static constexpr int kTripsToWatch = 3;

  void note(Index branch, Index target, const Estimate& predicate, bool diverges, double chance_to_leave);

  /// For the threads that go on. Nothing if an exit moves by unequal steps, as when a counter doubles, and more trips
  /// may well reach it.
  std::optional<Forecast> forecast(const Visits& going_on, bool can_watch_more);

  std::size_t size() const { return exits_.size(); }

  /// Whether each thread's own data may end the loop.
  bool diverges() const { return diverges_; }

  /// Where threads go when the loop ends, or kNone if no exit was seen.
  Index target() const { return target_; }

 private:
  struct Exit {
    Index target = kNone;
    std::array<std::shared_ptr<const Comparison>, kTripsToWatch> seen;  ///< The latest last.
  };

  std::map<Index, Exit> exits_;
  Index target_ = kNone;
  bool depends_on_data_ = false;
  bool diverges_ = false;
  double assumed_trips_ = kAssumedTrips;
};

}  // namespace elastic::predict
