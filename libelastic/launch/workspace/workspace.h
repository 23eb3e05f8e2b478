#pragma once

#include <cuda.h>

#include <array>
#include <atomic>
#include <bitset>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "device/share_table.h"
#include "launch/workspace/graph_jobs.h"
#include "launch/workspace/own_tables.h"
#include "launch/workspace/partitions.h"
#include "launch/workspace/regrowth.h"
#include "launch/workspace/slice_ends.h"
#include "registry/stream.h"
#include "support/result.h"

namespace elastic::launch {

/// A stream that runs every other slice, so that the GPU does not drain between them.
struct SideStream {
  CUstream stream = nullptr;
  CUevent event = nullptr;
};

/// What we keep in one context: share tables, jobs and partitions.
class Workspace {
 public:
  static constexpr std::uint32_t kTables = 64;
  /// A further table that always gives the whole GPU.
  static constexpr std::uint32_t kWholeTable = kTables;

  /// In the current context. It can be used once its control stream has drained.
  static Result<std::shared_ptr<Workspace>> create(const driver::Gpu& gpu);

  CUstream control_stream() const { return control_; }
  int highest_priority() const { return highest_priority_; }
  CUdeviceptr table(std::uint32_t index) const;

  /// For the planner's thread. The device has the share once `flush` has returned true.
  void set_share(std::uint32_t index, device::Share share);
  bool flush();
  /// After `flush`: lets the running launch that has this table grow to its share.
  void regrow(std::uint32_t index);
  Regrowth& regrowth(std::uint32_t index) { return regrowths_[index]; }
  /// Never 0, and not the same again while a helper could still be queued.
  std::uint32_t next_serial() { return serials_.fetch_add(2, std::memory_order_relaxed); }

  Partitions& partitions() { return partitions_; }
  SliceEnds& slice_ends() { return slice_ends_; }

  /// A table that soon gives this share, for good; or the whole GPU's, if none is left. In the workspace's context.
  /// What `waiting` is given next, unless that is null, begins only once the table is written.
  std::uint32_t constant_table(device::Share share, CUstream waiting = nullptr);
  OwnTables& own_tables() { return own_tables_; }
  GraphJobs& graph_jobs() { return graph_jobs_; }

  /// A stream's launches follow one another, so they take turns with one job. Empty if none is left in this round.
  /// These need the stream's order held.
  std::optional<CUdeviceptr> job_of(registry::Stream& stream);
  const SideStream* side_stream_of(registry::Stream& stream);

  /// Takes every job back. Only behind the gate, when none is running.
  void start_new_round();

 private:
  static constexpr std::uint32_t kJobs = SliceEnds::kStreams;
  static constexpr std::uint32_t kSideStreams = 16;
  static constexpr std::uint32_t kConstantTables = 511;
  static constexpr std::size_t kAllTables = kTables + 1 + kConstantTables;

  Workspace() = default;
  Result<> allocate();

  std::uint32_t sms_ = 0;
  int highest_priority_ = 0;
  CUstream control_ = nullptr;
  CUevent written_ = nullptr;
  CUdeviceptr memory_ = 0;

  device::ShareTable* staged_ = nullptr;  ///< Pinned, so that no copy blocks.
  std::array<device::Share, kTables> shares_{};
  std::bitset<kTables> changed_;
  bool writing_ = false;

  std::atomic<std::uint32_t> round_{1};
  std::atomic<std::uint32_t> leased_{0};
  std::array<SideStream, kSideStreams> side_streams_{};

  std::array<Regrowth, kTables> regrowths_;
  std::atomic<std::uint32_t> serials_{1};
  Partitions partitions_;
  SliceEnds slice_ends_;

  OwnTables own_tables_;
  GraphJobs graph_jobs_;
  std::mutex constants_mutex_;
  std::vector<device::Share> constants_;
  CUevent constants_written_ = nullptr;
  bool is_writing_constants_ = false;
};

}  // namespace elastic::launch
