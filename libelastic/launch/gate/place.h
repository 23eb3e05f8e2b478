#pragma once

#include <cuda.h>

#include <cstdint>
#include <mutex>
#include <optional>

#include "launch/gate/turn.h"
#include "measure/probe.h"
#include "registry/stream.h"

namespace elastic::launch {

/// A launch's place in its stream's order, and in the notes that the planner reads. It lasts for one launch.
class Place {
 public:
  Place(registry::Stream& stream, CUstream handle)
      : lock_(stream.order), probe_(stream.probe.load()), turn_(stream, probe_, handle), handle_(handle) {
    if (probe_ == nullptr) return;
    probe_->spares_queue = !stream.context->waiting_work->nothing_waits();
    probe_->announce(handle);
  }

  /// Null unless the planner follows the stream.
  const measure::Probe* probe() const { return probe_; }
  std::optional<std::uint32_t> probe_index() const {
    return probe_ == nullptr ? std::nullopt : std::optional(probe_->index());
  }

  /// Once the driver has taken the launch.
  void note(registry::Kernel& kernel, const registry::Shape& shape, const plan::Assignment& assignment,
            bool has_own_size = false) const {
    if (probe_ != nullptr)
      probe_->add({kernel.shared_from_this(), shape, assignment, turn_.is_taken(), has_own_size}, handle_);
  }

 private:
  std::lock_guard<std::mutex> lock_;
  measure::Probe* probe_;
  Turn turn_;
  CUstream handle_;
};

}  // namespace elastic::launch
