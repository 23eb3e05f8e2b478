#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "limits/meter.h"
#include "limits/pacer.h"
#include "registry/registry.h"

namespace elastic::limits {

/// Holds launches to the compute limit and to their streams' caps, and counts their time.
class TimeKeeper {
  struct OfContext;
  struct OfStream;

 public:
  /// Lasts from before a launch until after it. It must not be within the gate, since it may wait.
  class Launch {
   public:
    /// Without a keeper it does nothing.
    Launch(TimeKeeper* keeper, CUstream stream) {
      if (keeper != nullptr) begin(*keeper, stream);
    }
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;
    ~Launch() {
      if (context_) end();
    }

   private:
    void begin(TimeKeeper& keeper, CUstream stream);
    void end() noexcept;

    std::shared_ptr<OfContext> context_;
    std::shared_ptr<OfStream> capped_;
    CUstream handle_ = nullptr;
    std::uint64_t stream_ = 0;
    Meter::Sample sample_;
  };

  TimeKeeper(const Options& options, registry::Registry& registry) : options_(options), registry_(registry) {}

 private:
  const Options& options_;
  registry::Registry& registry_;
  std::mutex mutex_;
  std::map<std::uint64_t, std::shared_ptr<OfContext>> contexts_;
};

}  // namespace elastic::limits
