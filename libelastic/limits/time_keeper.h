#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "limits/meter.h"
#include "limits/pacer.h"
#include "registry/registry.h"

namespace elastic::limits {

/// A launch as the program made it.
struct Submission {
  CUstream stream = nullptr;
  const void* code = nullptr;    ///< The kernel or the graph.
  std::uint64_t blocks = 0;      ///< 0 for a graph.
  const void* caller = nullptr;  ///< Of a kernel's launch.
};

/// Holds launches to the compute limit and to their streams' caps, and counts their time.
class TimeKeeper {
  struct OfContext;
  struct OfStream;

 public:
  /// Lasts from before a launch until after it. It must not be within the gate, since it may wait.
  class Launch {
   public:
    /// Without a keeper it does nothing.
    Launch(TimeKeeper* keeper, const Submission& submission) {
      if (keeper != nullptr) begin(*keeper, submission);
    }
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;
    ~Launch() {
      if (context_) end();
    }

   private:
    void begin(TimeKeeper& keeper, const Submission& submission);
    void end() noexcept;

    std::shared_ptr<OfContext> context_;
    std::shared_ptr<OfStream> capped_;
    CUstream handle_ = nullptr;
    std::uint64_t stream_ = 0;
    Work work_;
    Meter::Sample sample_;
  };

  TimeKeeper(const Options& options, registry::Registry& registry) : options_(options), registry_(registry) {}

  /// With Registry::lifetimes() held: counts the time of launches that have ended, which otherwise the next launch
  /// does.
  void catch_up();

 private:
  Work work_of(const Submission& submission, const registry::Stream* stream);
  std::shared_ptr<OfContext> state_of(const std::shared_ptr<registry::Context>& context);

  const Options& options_;
  registry::Registry& registry_;
  std::atomic<bool> has_collectives_{false};
  std::mutex mutex_;
  std::map<std::uint64_t, std::shared_ptr<OfContext>> contexts_;
};

}  // namespace elastic::limits
