#pragma once

#include <cuda.h>

#include <functional>
#include <map>
#include <mutex>
#include <unordered_map>

#include "driver/memory_api.h"
#include "limits/account.h"

namespace elastic::limits {

/// The memory of graphs' allocation nodes. The driver takes it at a launch, and keeps it for later graphs of that
/// stream.
class GraphMemory {
 public:
  GraphMemory(const driver::MemoryApi& api, std::function<Account*(CUdevice)> account_of)
      : api_(api), account_of_(std::move(account_of)) {}

  /// Once it is made from that graph, or updated to it.
  void learn(CUgraphExec executable, CUgraph graph, bool frees_on_launch);
  void forget(CUgraphExec executable);

  /// A launch or an upload, and what is set aside for it until the driver has taken that.
  struct Use {
    CUgraphExec executable;
    std::uint64_t stream;
    std::map<CUdevice, std::uint64_t> set_aside;
  };
  enum class Outcome : std::uint8_t { failed, uploaded, launched };

  /// Fails if the use would pass the limit. Either way, `end` must follow.
  bool admit(Use& use);
  void end(const Use& use, Outcome outcome);

  /// Notices what the driver has given back.
  void refresh();
  /// Makes it give back what no graph is using. Returns whether it keeps any.
  bool trim();

 private:
  struct Need {
    std::uint64_t bytes = 0;
    std::uint64_t kept_bytes = 0;  ///< That the graph does not free itself.
  };

  struct Executable {
    std::map<CUdevice, Need> needs;
    bool frees_on_launch = false;
  };

  struct Device {
    Charge charge;
    std::unordered_map<std::uint64_t, std::uint64_t> reusable_by_stream;
    std::uint64_t set_aside = 0;
  };

  std::map<CUdevice, Need> needs_of(CUgraph graph) const;
  std::uint64_t reserved_on(CUdevice device) const;
  void settle(CUdevice ordinal, Device& device) const;

  const driver::MemoryApi& api_;
  const std::function<Account*(CUdevice)> account_of_;
  std::mutex mutex_;
  std::unordered_map<CUgraphExec, Executable> executables_;
  std::map<CUdevice, Device> devices_;
};

}  // namespace elastic::limits
