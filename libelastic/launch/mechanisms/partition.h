#pragma once

#include <mutex>

#include "launch/mechanisms/mechanism.h"
#include "launch/workspace/partitions.h"
#include "registry/stream.h"

namespace elastic::launch {

/// A stream's permission to queue work in its partition. Meanwhile no work that may wait gets past `clear_the_way`.
class Admission {
 public:
  /// Needs the stream's order held.
  Admission(registry::Stream& stream, plan::SmRange range);
  explicit Admission(Reason refusal) : refusal_(refusal) {}

  explicit operator bool() const { return refusal_ == Reason::none; }
  Reason refusal() const { return refusal_; }
  /// These need an admission that was not refused.
  Partition::Pin context() const { return partition_->context(); }
  std::uint32_t largest_cluster() const { return partition_->largest_cluster(); }
  const Partition::Lane& lane() const { return *lane_; }
  /// Says that the confined work ends with what this stream now holds. False if that could not be recorded.
  bool ends_in(CUstream stream);

 private:
  Reason find_lane(registry::Stream& stream);

  Partition* partition_ = nullptr;
  std::unique_lock<std::mutex> lock_;
  Partition::Lane* lane_ = nullptr;
  Reason refusal_ = Reason::no_partition;
};

/// For a confined assignment, which becomes native if its partition is not there yet. Needs the stream's order held.
Admission admit(registry::Stream& stream, const measure::Probe* probe, plan::Assignment& assignment,
                Preparer& preparer);

/// Why this launch cannot run in a partition.
Reason refusal_to_confine(const registry::Kernel& kernel, const registry::Shape& shape, const Conditions& conditions,
                          std::uint32_t largest_cluster);

/// Hops into the partition and back. `probe` is the index of the stream's.
Outcome launch_confined(const Call& call, registry::Kernel& kernel, const plan::Assignment& assignment,
                        Admission& admission, registry::Stream& stream, std::optional<std::uint32_t> probe);

}  // namespace elastic::launch
