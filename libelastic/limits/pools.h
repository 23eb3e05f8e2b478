#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "driver/memory_api.h"
#include "limits/account.h"

namespace elastic::limits {

/// The pools of stream-ordered allocations. What counts is all that a pool holds, which includes what it keeps for
/// reuse.
class Pools {
 public:
  explicit Pools(const driver::MemoryApi& api) : api_(api) {}

  /// Without an account, it is the host's memory. One that is known stays as it is.
  void add(CUmemoryPool handle, Account* account);
  /// Runs `call`, which destroys it. Its allocations live on.
  CUresult destroy(CUmemoryPool handle, const std::function<CUresult()>& call);

  /// Runs `allocate`, which sets `address`, unless the pool would pass the limit. `account` is for an unknown pool.
  CUresult allocate(CUmemoryPool handle, Account& account, std::uint64_t bytes, CUstream stream,
                    const CUdeviceptr* address, const std::function<CUresult()>& allocate);
  /// Before the address is freed, in whatever way.
  void note_free(CUdeviceptr address);

  /// Notices what the pools have given back.
  void refresh();
  /// Makes them give back what they can. Returns whether they keep more than is in use.
  bool trim();

 private:
  struct Pool {
    CUmemoryPool handle;  ///< Null once it is destroyed.
    Charge charge;
    std::uint64_t used_bytes = 0;
    bool is_past_limit = false;  ///< It grew for an allocation that was then refused, and has yet to shrink.
  };

  struct Allocation {
    std::shared_ptr<Pool> pool;
    std::uint64_t bytes;
  };

  std::uint64_t held_by(const Pool& pool) const;
  void settle(Pool& pool) const;

  const driver::MemoryApi& api_;
  std::mutex mutex_;
  std::unordered_map<CUmemoryPool, std::shared_ptr<Pool>> pools_;  ///< Null for the host's.
  std::unordered_map<CUdeviceptr, Allocation> allocations_;
};

}  // namespace elastic::limits
