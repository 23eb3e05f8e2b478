#pragma once

#include <cuda.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "measure/note.h"
#include "registry/context.h"
#include "support/result.h"

namespace elastic::launch {

/// Times a few replays with events, and never waits for them.
class Stopwatch {
 public:
  explicit Stopwatch(std::shared_ptr<registry::Context> context) : context_(std::move(context)) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch();

  /// Forgets the laps so far, and wants this many.
  Result<> reset(std::size_t laps);
  bool wants_lap() const { return done_ < laps_; }

  /// Around a replay. A lap that is not ended is run again.
  bool begin_lap(CUstream stream);
  void end_lap(CUstream stream);

  /// The median lap, once all have ended.
  Result<std::optional<measure::GpuTime>> read() const;

 private:
  std::shared_ptr<registry::Context> context_;
  std::vector<CUevent> events_;  ///< Two for each lap.
  std::size_t laps_ = 0;
  std::size_t done_ = 0;
};

}  // namespace elastic::launch
