#pragma once

#include <cuda.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>

#include "driver/own_thread.h"
#include "launch/gate/checkpoints.h"
#include "launch/latency/server.h"
#include "plan/batch_floor.h"
#include "registry/journal.h"
#include "support/options.h"

namespace elastic::launch {

/// One context's servers, and the pages at which its batch streams wait: its own, and that of the GPU's processes.
class Pauses {
 public:
  using Clock = registry::Clock;

  /// For so long after its last launch, a batch may still have work queued.
  static constexpr std::chrono::seconds kLongestQueue{10};

  /// `thread` calls `look`.
  Pauses(std::shared_ptr<registry::Context> context, const Options& options, registry::Journal& journal,
         driver::OwnThread& thread, peers::PausePage::Pointer own);

  registry::Context& context() const { return *context_; }
  /// Once. Null if it could not be opened.
  void share(peers::PausePage::Pointer page);
  bool has_tried_to_share() const { return has_tried_to_share_; }

  /// For each launch. Tells them of batch work, and returns whether any wants checkpoints in it.
  bool greet_other_processes(Clock::time_point now) {
    return options_.latency_class != LatencyClass::latency && greet(shared_, now);
  }

  /// What the stream would pause, if it is a server and batch work is about.
  Server::Pages pages_paused_by(const registry::Stream& stream, Clock::time_point now);
  /// Null if the stream has none, and with `takes` only if none is left.
  Server* server_of(registry::Stream& stream, bool takes = false);
  std::span<Server> servers() { return servers_; }
  /// Queues one behind the stream's launches, if its request needs one.
  void mark(Server& server, CUstream handle);

  /// Before each launch of a stream that may be batch work. `others_wish` is what the other processes answered to
  /// its greeting.
  Checkpoints checkpoints_for(registry::Stream& stream, CUstream handle, bool others_wish, Clock::time_point now);
  /// By any server that its batch work may pause for.
  bool is_request_expected(Clock::time_point now) const;
  /// Its checkpoints are not yet all that they will be.
  void note_undivided_launch(Clock::time_point now);
  /// A stream has turned out to be joined, and may have checkpoints queued.
  void release(Clock::time_point now) const { own_.page.load()->give_batch_a_turn(now); }

  /// For the thread that ends pauses. Returns how soon to look again.
  Clock::duration look(Clock::time_point now);

 private:
  struct Page {
    peers::PausePage::Pointer owner;
    std::atomic<peers::PausePage*> page{nullptr};
    std::once_flag pinned;
    CUdeviceptr address = 0;                ///< 0 if the GPU cannot reach it.
    std::atomic<bool> is_waited_at{false};  ///< For good, since nobody knows when the last checkpoint has been passed.
    plan::BatchFloor floor;
  };

  static bool greet(const Page& page, Clock::time_point now);
  CUdeviceptr address_of(Page& page);
  CUdeviceptr word_to_wait_at(Page& page, Clock::time_point now);

  const std::shared_ptr<registry::Context> context_;
  const Options& options_;
  registry::Journal& journal_;
  driver::OwnThread& thread_;
  Page own_;
  Page shared_;
  std::atomic<bool> has_tried_to_share_{false};
  std::mutex taking_;
  std::array<Server, peers::PausePage::kServers> servers_;
  std::atomic<Clock::time_point> blocking_server_at_{};  ///< When one last launched that waits for the legacy stream.
  std::atomic<double> microseconds_yielded_{0};
};

}  // namespace elastic::launch
