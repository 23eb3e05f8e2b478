#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "driver/own_thread.h"
#include "launch/gate/context_drain.h"
#include "launch/load/builder.h"
#include "registry/registry.h"

namespace elastic::launch {

/// Takes kernels from their images to loaded forms, on a thread of its own. They run native meanwhile.
class Preparer {
 public:
  Preparer(const Options& options, int driver_version, registry::Registry& registry, ContextDrain& drain);

  /// Does nothing for a kernel that has been requested before.
  void request(Request request);

  /// Asks for a context's jobs to be taken back from the streams that no longer need them.
  void request_new_round(const std::shared_ptr<registry::Context>& context);

  /// Asks for all the kernels that have been launched to be vetted. Returns whether they are.
  bool request_vetting();

  enum class Readiness : std::uint8_t { ready, pending, never };
  /// Asks for what launches in these partitions still lack. It replaces the context's last such request. Missing
  /// partitions close the gate, and stay pending unless it `may_close`.
  Readiness request_partitions(const std::shared_ptr<registry::Context>& context, std::span<const plan::SmRange> ranges,
                               bool may_close = true);
  void withdraw_partitions(const std::shared_ptr<registry::Context>& context);

  /// Returns once each request so far has been built and has had one chance to load. Not from inside the gate.
  void wait();

  /// The same for a program that has asked for the result: the GPU gets the longest time to drain, and at once.
  /// False once the thread has stopped.
  bool insist();

  void stop();

 private:
  using Duration = driver::OwnThread::Duration;

  Duration step();
  void count_request();
  std::optional<Request> next_request();
  void vet_requested();
  void allocate(const std::shared_ptr<registry::Context>& context);
  bool furnish(const std::shared_ptr<registry::Context>& context);
  void accept(Build build);
  void load_into(const std::shared_ptr<registry::Context>& context);

  registry::Registry& registry_;
  ContextDrain& drain_;
  Builder builder_;
  const bool is_interposed_;

  // The thread's own.
  std::vector<Build> unloaded_;
  /// Until the gate has closed. Null if there was no memory.
  std::map<std::shared_ptr<registry::Context>, std::shared_ptr<Workspace>> allocated_;
  std::vector<Build> refused_;  ///< By the driver; the next compiler gets its turn.

  std::mutex mutex_;
  std::condition_variable tried_;
  std::deque<Request> requests_;
  /// The contexts that need a quiet moment without a kernel to load, and the partitions that they want.
  std::map<std::shared_ptr<registry::Context>, std::vector<plan::SmRange>> chores_;
  bool wants_vetting_ = false;
  std::atomic<int> insisting_{0};
  std::uint64_t requests_made_ = 0;
  std::uint64_t requests_taken_ = 0;
  std::uint64_t requests_tried_ = 0;
  bool stopped_ = false;

  driver::OwnThread thread_;
};

}  // namespace elastic::launch
