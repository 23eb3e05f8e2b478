#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>

namespace elastic::registry {

/// A timed event takes one of the 1,020 places in the driver's queue, and a program that queues work behind a wait has
/// counted on those. This keeps the timed launches that a context's streams have queued to a few each.
class LapLimit {
 public:
  /// Just before a launch that is to be timed. The context is the stream's.
  bool admits(CUcontext context, std::uint64_t stream_id, CUstream stream);

 private:
  static constexpr std::size_t kMostLaps = 2;

  /// Its events have no timing, and so take no place.
  struct Laps {
    std::mutex mutex;
    std::array<CUevent, kMostLaps> reached{};
    std::size_t oldest = 0;
  };
  /// Streams that meet in one entry only get fewer laps.
  std::array<Laps, 64> by_stream_;
};

}  // namespace elastic::registry
