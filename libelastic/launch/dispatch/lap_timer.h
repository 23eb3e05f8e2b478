#pragma once

#include <cuda.h>

#include <functional>
#include <memory>

#include "launch/mechanisms/order.h"
#include "measure/stopwatch.h"

namespace elastic::launch {

/// Told of a context when it gets its stopwatch.
using OnStopwatch = std::function<void(const std::shared_ptr<registry::Context>&)>;

/// Lasts for one launch, which it times for the report if its turn has come. A kernel's turn comes after every
/// millisecond of its work, so the two events cost under 1%.
class LapTimer {
 public:
  /// What is launched.
  struct Subject {
    const std::shared_ptr<registry::Sampling>& sampling;
    registry::Tally* tally = nullptr;  ///< Null for a graph.
    std::uint64_t blocks = 1;
  };

  /// Without `on_stopwatch` it times nothing.
  LapTimer(const OnStopwatch* on_stopwatch, registry::Stream& stream, CUstream handle, const Subject& subject)
      : stream_(stream), handle_(handle), subject_(subject), is_on_(on_stopwatch != nullptr && !stream.is_green) {
    if (is_on_ && is_due()) begin(*on_stopwatch);
  }
  LapTimer(const LapTimer&) = delete;
  LapTimer& operator=(const LapTimer&) = delete;
  ~LapTimer() {
    if (!entry_.empty()) stream_.context->stopwatch->end(std::move(entry_), handle_);
  }

  /// Once the driver has taken the launch.
  void launched(Mode mode) {
    if (is_on_) note(mode);
  }

 private:
  bool is_due();
  void begin(const OnStopwatch& on_stopwatch);
  void note(Mode mode);

  registry::Stream& stream_;
  CUstream handle_;
  Subject subject_;
  bool is_on_;
  float estimate_ = 0;  ///< In microseconds; 0 if unknown.
  measure::Stopwatch::Entry entry_;
};

}  // namespace elastic::launch
