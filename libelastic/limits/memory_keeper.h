#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "limits/allocations.h"
#include "limits/graph_memory.h"
#include "limits/pools.h"

namespace elastic::limits {

/// Counts a process's device memory against its limit. It needs no planner, so it holds under any policy.
class MemoryKeeper {
 public:
  MemoryKeeper(const Options& options, const driver::MemoryApi& api);

  /// Null if there is no such device.
  Account* account_of(CUdevice device);
  Allocations& allocations() { return allocations_; }
  Pools& pools() { return pools_; }
  GraphMemory& graphs() { return graphs_; }
  const driver::MemoryApi& api() const { return api_; }

  /// Runs `attempt` again if it finds no memory, after pools and graphs have given back what they only keep for reuse.
  template <class Attempt>
  CUresult with_room(const Attempt& attempt) {
    if (const CUresult status = attempt(); status != CUDA_ERROR_OUT_OF_MEMORY) return status;
    trim();
    return attempt();
  }

 private:
  void trim();

  const Options& options_;
  const driver::MemoryApi api_;
  std::mutex mutex_;
  std::map<CUdevice, Account*> accounts_;
  Allocations allocations_;
  Pools pools_;
  GraphMemory graphs_;
};

}  // namespace elastic::limits
