#pragma once

#include <cuda.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "driver/own_thread.h"
#include "launch/latency/joins.h"
#include "launch/latency/pauses.h"
#include "launch/load/preparer.h"
#include "registry/registry.h"

namespace elastic::launch {

/// Has batch work wait at checkpoints while requests run. Its thread is never stopped, since a checkpoint may still be
/// queued while the program exits.
class Latency {
 public:
  using OnWork = std::function<void(const std::shared_ptr<registry::Context>&)>;

  /// `on_work` is told when a context gets a server or checkpoints. `on_waiting` has the planner watch one, which finds
  /// out when work that may wait has ended.
  Latency(const Options& options, registry::Registry& registry, Preparer& preparer, OnWork on_work, OnWork on_waiting);

  /// These come before the launch, past the gate. They give the checkpoints that it should have within it.
  Checkpoints note_kernel(registry::Stream& stream, CUstream handle, const registry::Kernel& kernel,
                          const registry::Shape& shape);
  Checkpoints note_graph(registry::Stream& stream, CUstream handle, std::uint32_t kernels, bool is_timed);
  /// The stream's request may have no more launches.
  void note_end(registry::Stream& stream, CUstream handle);

  /// Until then, the rest has nothing to do. It comes before the program's call.
  bool is_in_use() const { return is_in_use_.load(std::memory_order_relaxed); }
  void note_wait_for(CUstream handle, bool is_idle = false);
  void note_record(CUevent event, CUstream handle);
  void note_wait_for_event(CUstream handle, CUevent event);
  /// Also after it. Null is the current one.
  void note_wait_for_context(CUcontext handle, bool has_ended);

 private:
  struct Watched {
    std::unique_ptr<Pauses> pauses;
    std::optional<registry::Clock::time_point> ended_at;
  };

  Checkpoints note_launch(registry::Stream& stream, CUstream handle, std::uint32_t kernels, plan::Duration work);
  bool may_add_work(const std::shared_ptr<registry::Context>& context, registry::Clock::time_point now);
  Pauses* pauses_of(const std::shared_ptr<registry::Context>& context, registry::Clock::time_point now);
  driver::OwnThread::Duration step();

  const Options& options_;
  registry::Registry& registry_;
  Preparer& preparer_;
  OnWork on_work_;
  OnWork on_waiting_;
  std::atomic<registry::Clock::time_point> told_of_waiting_at_{};
  const bool is_on_;
  std::atomic<bool> is_in_use_{false};
  Joins joins_;

  std::mutex mutex_;  ///< Guards the new ones, and their making.
  std::vector<Watched> new_;
  std::vector<Watched> watched_;  ///< The thread's own.
  driver::OwnThread thread_;
};

}  // namespace elastic::launch
