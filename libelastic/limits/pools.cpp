#include "limits/pools.h"

#include <algorithm>

#include "driver/api.h"

namespace elastic::limits {

std::uint64_t Pools::held_by(const Pool& pool) const {
  const driver::RelaxedCapture relaxed;
  cuuint64_t reserved = 0;
  if (pool.handle != nullptr) api_.cuMemPoolGetAttribute(pool.handle, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved);
  return std::max<std::uint64_t>(reserved, pool.used_bytes);
}

void Pools::settle(Pool& pool) const {
  pool.charge.set(held_by(pool));
  pool.is_past_limit = pool.is_past_limit && pool.charge.is_past_limit();
}

void Pools::add(CUmemoryPool handle, Account* account) {
  const std::lock_guard lock(mutex_);
  pools_.try_emplace(handle, account == nullptr ? nullptr : std::make_shared<Pool>(Pool{handle, Charge(*account)}));
}

CUresult Pools::destroy(CUmemoryPool handle, const std::function<CUresult()>& call) {
  const std::lock_guard lock(mutex_);
  const CUresult status = call();
  if (status != CUDA_SUCCESS) return status;
  if (const auto removed = pools_.extract(handle); removed && removed.mapped()) removed.mapped()->handle = nullptr;
  return status;
}

CUresult Pools::allocate(CUmemoryPool handle, Account& account, std::uint64_t bytes, CUstream stream,
                         const CUdeviceptr* address, const std::function<CUresult()>& allocate) {
  std::unique_lock lock(mutex_);
  if (!pools_.contains(handle)) pools_[handle] = std::make_shared<Pool>(Pool{handle, Charge(account)});
  const std::shared_ptr<Pool> pool = pools_[handle];
  if (pool) {
    // What the pool keeps will probably serve. Only the driver can tell.
    const bool overflows = pool->used_bytes + bytes < bytes;
    if (overflows || pool->is_past_limit || !pool->charge.raise_to(pool->used_bytes + bytes))
      return CUDA_ERROR_OUT_OF_MEMORY;
    pool->used_bytes += bytes;
  }
  // The call may wait for a launch that another thread makes only after a free.
  lock.unlock();
  CUresult status = allocate();
  if (!pool) return status;
  lock.lock();
  if (status == CUDA_SUCCESS && pool->charge.raise_to(held_by(*pool))) {
    allocations_.insert_or_assign(*address, Allocation{pool, bytes});
  } else {
    pool->used_bytes -= bytes;
    pool->is_past_limit |= status == CUDA_SUCCESS;
  }
  const bool takes_back = status == CUDA_SUCCESS && !allocations_.contains(*address);
  settle(*pool);
  lock.unlock();
  if (takes_back) api_.cuMemFreeAsync(*address, stream);
  return takes_back ? CUDA_ERROR_OUT_OF_MEMORY : status;
}

void Pools::note_free(CUdeviceptr address) {
  const std::lock_guard lock(mutex_);
  const auto freed = allocations_.extract(address);
  if (!freed) return;
  Pool& pool = *freed.mapped().pool;
  pool.used_bytes -= freed.mapped().bytes;
  settle(pool);
}

void Pools::refresh() {
  const std::lock_guard lock(mutex_);
  for (const auto& [handle, pool] : pools_) {
    if (pool && pool->charge.bytes() > pool->used_bytes) settle(*pool);
  }
}

bool Pools::trim() {
  const std::lock_guard lock(mutex_);
  bool keeps_more = false;
  for (const auto& [handle, pool] : pools_) {
    if (!pool || pool->charge.bytes() == pool->used_bytes) continue;
    api_.cuMemPoolTrimTo(handle, 0);
    settle(*pool);
    keeps_more |= pool->charge.bytes() > pool->used_bytes;
  }
  return keeps_more;
}

}  // namespace elastic::limits
