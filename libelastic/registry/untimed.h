#pragma once

#include <atomic>
#include <cstdint>

#include "support/mode.h"

namespace elastic::registry {

struct Tally;

// These only steer and scale a sample, so threads that race may lose counts.

/// The launches of a kernel, or of a graph, since the last that was timed.
struct Sampling {
  std::atomic<float> microseconds_per_block{0};  ///< As last timed; 0 until then.
  /// Of its recent wide launches, without the events' own time. One kernel may do unlike work on one grid.
  std::atomic<float> most_microseconds_per_block{0};
  std::atomic<std::uint32_t> first_launches{0};
  std::atomic<std::uint32_t> launches{0};
  std::atomic<float> microseconds{0};
};

/// The same for a stream.
struct Untimed {
  std::atomic<std::uint32_t> launches{0};
  std::atomic<float> microseconds{0};
  std::atomic<float> longest{0};
  std::atomic<const Tally*> longest_kernel{nullptr};
  std::atomic<Mode> longest_mode{Mode::native};
};

}  // namespace elastic::registry
