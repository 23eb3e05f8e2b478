#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <span>

#include "device/share_table.h"
#include "launch/gate/submission.h"

namespace elastic::launch {

/// One of these streams that has no work, created if it is null. Null if all are busy.
CUstream idle_stream_among(std::span<CUstream> streams);

/// The long loop launches that one stream has queued. When its share grows, helpers join the one that is running.
class Regrowth {
 public:
  struct Launch {
    std::shared_ptr<registry::Kernel> kernel;
    CUfunction function = nullptr;
    registry::Shape physical;
    device::LaunchRecord record{};
    SavedArguments arguments;
    Attributes attributes;
    std::uint32_t workers = 0;  ///< That have not retired, as far as the shares since then tell.
    CUevent begun = nullptr;
    CUevent ended = nullptr;
  };
  /// Holds one launch or none. Its place is used again, so that a steady stream allocates nothing.
  using Entry = std::list<Launch>;

  /// Just before the launch, on the program's thread. Empty if it cannot be followed.
  Entry begin(const Call& call, registry::Kernel& kernel, const registry::Form& form);
  /// Just after it, with the rest of the entry filled in; or with no workers, if the launch failed.
  void end(Entry entry, CUstream stream);

  /// The rest is for the planner, with Registry::lifetimes() held. It tells of every share that the stream's table has.
  void follow(device::Share share);
  bool is_running() const { return is_running_; }
  bool has_launches() const { return oldest_ != nullptr; }

  /// `written` follows the last write to the stream's table.
  void send_helpers(CUdeviceptr table, CUevent written);

 private:
  // The driver queues about a thousand launches in a stream.
  static constexpr std::size_t kMostLaunches = 1024;

  std::uint32_t seats_for(const Launch& launch) const;

  std::mutex mutex_;  ///< Guards the lists' links. Only the planner touches a launch that is queued.
  std::list<Launch> queued_;
  std::list<Launch> spare_;

  Launch* oldest_ = nullptr;
  bool is_running_ = false;
  device::Share share_{0, device::kSmIds, device::kWholeSm};
  /// Helpers that survive a smaller share keep their stream busy.
  std::array<CUstream, 3> streams_{};
};

}  // namespace elastic::launch
