#pragma once

#include <cuda.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "device/share_table.h"
#include "plan/group.h"
#include "registry/spare_memory.h"
#include "support/result.h"

namespace elastic::launch {

/// A green context of ours, for one range of the GPU's SMs. Hold `mutex` to use it: it serves one thread at a time.
class Partition {
 public:
  /// Where one of the program's streams runs its confined launches.
  struct Lane {
    CUstream stream = nullptr;
    CUevent event = nullptr;  ///< Follows its last launch.
    bool is_busy = false;
  };

  static constexpr std::uint32_t kLanes = 64;

  /// While a copy is held, the partition is not replaced.
  using Pin = std::shared_ptr<const CUcontext>;

  bool is_for(plan::SmRange range) const { return range.count != 0 && range_.load() == key_of(range); }
  std::uint32_t largest_cluster() const { return largest_cluster_; }
  Pin context() const { return context_; }

  /// Takes a stream's lease, below kLanes. Null if the lane cannot be had.
  Lane* lane(std::uint32_t slot, CUcontext primary);

  std::mutex mutex;

 private:
  friend class Partitions;
  static std::uint64_t key_of(plan::SmRange range) {
    return std::uint64_t{range.keeps_clusters} << 32 | std::uint64_t{range.first} << 16 | range.count;
  }
  Result<> open(plan::SmRange range, std::span<CUdevResource> groups, CUdevice device);
  void close();
  bool is_pinned() const { return context_.use_count() > 1; }
  /// Finds out which lanes still have work.
  bool is_busy();

  std::atomic<std::uint64_t> range_{0};  ///< 0 while it is closed.
  std::uint32_t largest_cluster_ = 0;
  CUgreenCtx green_ = nullptr;
  const std::shared_ptr<CUcontext> context_ = std::make_shared<CUcontext>();
  std::array<Lane, kLanes> lanes_{};
  bool may_be_busy_ = false;
  bool has_memory_ = false;  ///< The driver keeps it for the next green context.
  std::uint64_t last_wanted_ = 0;
};

/// A primary context's partitions. They come from two splits of the GPU, in each of which different ranges share no SM.
class Partitions {
 public:
  /// Null if the partition is not there. It may be gone again by the time its mutex is held.
  Partition* find(plan::SmRange range);
  bool has_all(std::span<const plan::SmRange> ranges);
  /// Whether graphs have left enough unpinned for those that are missing.
  bool has_room_for(std::span<const plan::SmRange> ranges) const;

  /// Behind the gate. It replaces those that have not been wanted for longest. False, with a warning, if it cannot.
  bool provide(std::span<const plan::SmRange> ranges, CUdevice device, registry::SpareMemory& memory);
  /// The driver neither resets nor ends a context that has any. `unpin` must make all graphs let go of them. It waits
  /// for their work, which ends by itself.
  void close_all(const std::function<void()>& unpin);

  bool is_busy();
  /// Makes the stream wait for all confined work, whose SMs a kernel that waits could otherwise take.
  void finish_before(CUstream stream);

 private:
  struct Split {
    std::vector<CUdevResource> groups;
    std::size_t whole_groups = 0;  ///< The SMs that are left over come after them.

    /// Into groups of its own, of which one is whole.
    bool can_cut(plan::SmRange range) const;
  };

  static Result<Split> split(CUdevice device, bool keeps_clusters);
  Result<> add(plan::SmRange range, CUdevice device, registry::SpareMemory& memory);

  std::array<Partition, plan::kMostPartitions> partitions_;
  std::array<Split, 2> splits_;  ///< By whether they keep clusters.
  std::uint64_t requests_ = 0;
};

}  // namespace elastic::launch
