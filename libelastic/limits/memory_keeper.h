#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "limits/allocations.h"
#include "limits/graph_memory.h"
#include "limits/pools.h"
#include "registry/registry.h"

namespace elastic::limits {

/// Counts a process's device memory against its limit. It needs no planner, so it holds under any policy.
class MemoryKeeper {
 public:
  MemoryKeeper(const Options& options, registry::Registry& registry, const driver::MemoryApi& api);

  /// Null if there is no such device.
  Account* account_of(CUdevice device);
  void add_pool(CUmemoryPool pool, const CUmemLocation& location, CUmemAllocationType type);
  Allocations& allocations() { return allocations_; }
  Pools& pools() { return pools_; }
  GraphMemory& graphs() { return graphs_; }
  const driver::MemoryApi& api() const { return api_; }

  /// Runs `attempt` again if it finds no memory, after pools and graphs have given back what they only keep for reuse.
  template <class Attempt>
  CUresult with_room(const Attempt& attempt) {
    CUresult status = attempt();
    if (status != CUDA_ERROR_OUT_OF_MEMORY) return status;
    const bool keeps_more = trim();
    if ((status = attempt()) != CUDA_ERROR_OUT_OF_MEMORY || !keeps_more) return status;
    // What was freed in a stream's order is free only once the stream has got there.
    wait_for_queued_work();
    trim();
    return attempt();
  }

 private:
  bool trim();
  void wait_for_queued_work();

  registry::Registry& registry_;
  const Options& options_;
  const driver::MemoryApi api_;
  std::mutex mutex_;
  std::map<CUdevice, Account*> accounts_;
  Allocations allocations_;
  Pools pools_;
  GraphMemory graphs_;
};

}  // namespace elastic::limits
