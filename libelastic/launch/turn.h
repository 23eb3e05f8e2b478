#pragma once

#include <cuda.h>

#include <mutex>

#include "registry/registry.h"

namespace elastic::launch {

/// While the planner times kernels alone, each launch waits for the last one of any stream. It lasts for one launch.
class Turn {
 public:
  Turn(const registry::Registry& registry, const registry::Stream& stream, CUstream handle) {
    if (stream.context->turns.left.load(std::memory_order_relaxed) > 0 && !stream.is_outranked())
      take(registry, *stream.context, handle);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

  bool is_taken() const { return lock_.owns_lock(); }

 private:
  void take(const registry::Registry& registry, registry::Context& context, CUstream stream);

  std::unique_lock<std::mutex> lock_;
  CUevent last_ = nullptr;
  CUstream stream_ = nullptr;
};

}  // namespace elastic::launch
