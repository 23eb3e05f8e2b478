#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>

#include "driver/gpu.h"
#include "registry/clock.h"
#include "registry/lap_limit.h"
#include "registry/leftovers.h"
#include "registry/spare_memory.h"
#include "registry/waiting_work.h"

namespace elastic::measure {
class Stopwatch;
}

namespace elastic::launch {
class Pauses;
class Workspace;
}  // namespace elastic::launch

namespace elastic::peers {
class Board;
}

namespace elastic::registry {

/// Which streams have lately done something. Threads that race here lose only a sighting.
class Sightings {
 public:
  void note(std::uint64_t stream, Clock::time_point now) {
    if (last_stream_.exchange(stream) != stream) last_by_another_ = last_.load();
    last_ = now;
  }

  bool has_any(Clock::time_point now) const { return now - last_.load() < kAloneAfter; }
  bool has_other_than(std::uint64_t stream, Clock::time_point now) const {
    return now - (last_stream_ == stream ? last_by_another_ : last_).load() < kAloneAfter;
  }

 private:
  std::atomic<std::uint64_t> last_stream_{0};
  std::atomic<Clock::time_point> last_{};
  std::atomic<Clock::time_point> last_by_another_{};
};

/// Who has lately copied in one direction.
struct CopyEngine {
  Sightings small;
  Sightings large;
};

/// Launches that run one at a time, whatever their streams.
struct Turns {
  std::atomic<int> left{0};
  std::mutex mutex;
  CUevent last = nullptr;  ///< Follows the last of them.
  bool is_queued = false;
};

enum class Holding : std::uint8_t { none, among_equals, for_processes };

/// One of the program's contexts. What we create in it ends with it, so nothing here frees a driver object.
struct Context {
  CUcontext handle = nullptr;
  std::uint64_t id = 0;
  bool is_primary = false;
  driver::Gpu gpu;

  /// Cleared, under Registry::lifetimes(), before the handle can be reused.
  std::atomic<bool> alive{true};

  /// Guarded by Registry::lifetimes().
  CUevent drained = nullptr;

  /// Set once, behind the gate, before any rewritten kernel is published.
  std::shared_ptr<launch::Workspace> workspace;
  /// Set after it, for those that have no rewritten kernel to go by.
  std::atomic<bool> is_furnished{false};

  /// Made by the first launch that is timed for the report.
  std::once_flag stopwatch_made;
  std::shared_ptr<measure::Stopwatch> stopwatch;

  /// The process's.
  WaitingWork* waiting_work = nullptr;
  /// A partition could not be made, and no further attempt follows.
  std::atomic<bool> lacks_partitions{false};
  /// Set before the first launch that is confined, is sliced or takes a turn. Cleared if none can follow.
  std::atomic<bool> has_held_back{false};

  Leftovers leftovers;
  LapLimit lap_limit;
  SpareMemory spare_memory;

  /// Of any stream that has launched, and of any launch; lower numbers go first. A loop kernel's workers would make
  /// such work wait for the whole launch, so streams of lower priority stay native unless their plan leaves it room.
  std::atomic<int> highest_priority{std::numeric_limits<int>::max()};
  std::atomic<int> lowest_priority{std::numeric_limits<int>::min()};  ///< Of the streams that have lately launched.
  std::atomic<Clock::time_point> lowest_launch_at{};
  /// Of the launches and graph nodes that have a priority of their own.
  std::atomic<int> highest_own_priority{std::numeric_limits<int>::max()};

  /// While the planner watches this context, launches need not look for company.
  std::atomic<bool> watched{false};
  /// Until a launch takes most of the SMs, none of its streams is in another's way.
  std::atomic<bool> has_had_wide_launch{false};
  std::atomic<bool> has_had_company{false};
  std::atomic<bool> has_large_clusters{false};  ///< Of more than two blocks.
  std::atomic<std::uint64_t> last_stream{0};
  std::atomic<Clock::time_point> last_launch{};

  /// Where it meets other processes, if it does. Its first launch settles that.
  std::once_flag board_sought;
  std::atomic<bool> has_sought_board{false};
  std::shared_ptr<peers::Board> board;
  std::atomic<bool> has_board{false};
  std::atomic<Clock::time_point> sought_processes_at{};
  /// Its streams are planned together with those of another process.
  std::atomic<bool> is_delegated{false};
  /// Why their queues are limited: a plan is sought, or holds only in a shallow queue.
  std::atomic<Holding> holding{Holding::none};
  std::atomic<Clock::time_point> waited_for_planner_at{};
  std::atomic<Clock::time_point> last_limited{};
  /// For so long one call may be held, for the GPU to catch up. Zero if the planner cannot tell how long that takes.
  std::atomic<Clock::duration> longest_hold{};
  std::atomic<Clock::duration> queued_work{};  ///< As far as the planner knows.
  /// Behind the gate, since the planner last looked.
  std::atomic<Clock::duration> stood_still{};

  bool limits_queues(Clock::time_point now) const { return now - last_limited.load() < std::chrono::milliseconds(100); }

  /// Null until it may have a server or a batch. It outlives the context.
  std::atomic<launch::Pauses*> pauses{nullptr};
  std::atomic<Clock::time_point> sought_servers_at{};
  std::atomic<bool> has_latency_work{false};  ///< Lately.

  Turns turns;
  CopyEngine uploads;
  CopyEngine downloads;
  std::atomic<CUdeviceptr> word_between_pieces{0};
};

}  // namespace elastic::registry
