#pragma once

#include <cuda.h>

#include <mutex>

#include "measure/probe.h"
#include "registry/stream.h"

namespace elastic::launch {

/// While the planner times kernels alone, each launch waits for the last one of any stream. It lasts for one launch.
class Turn {
 public:
  Turn(const registry::Stream& stream, const measure::Probe* probe, CUstream handle) {
    if (stream.context->turns.left.load(std::memory_order_relaxed) > 0 && probe != nullptr && !stream.is_outranked())
      take(*stream.context, *probe, handle);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

  bool is_taken() const { return lock_.owns_lock(); }

  static bool is_any_queued(registry::Context& context);
  /// Makes the stream wait for all turns.
  static void finish_before(registry::Context& context, CUstream stream);

 private:
  void take(registry::Context& context, const measure::Probe& probe, CUstream stream);

  std::unique_lock<std::mutex> lock_;
  CUevent last_ = nullptr;
  CUstream stream_ = nullptr;
};

}  // namespace elastic::launch
