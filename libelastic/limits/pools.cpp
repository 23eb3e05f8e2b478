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

void Pools::add(CUmemoryPool handle, Account* account) {
  const std::lock_guard lock(mutex_);
  pools_[handle] = account == nullptr ? nullptr : std::make_shared<Pool>(Pool{handle, Charge(*account)});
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
  const std::lock_guard lock(mutex_);
  if (!pools_.contains(handle)) pools_[handle] = std::make_shared<Pool>(Pool{handle, Charge(account)});
  const std::shared_ptr<Pool> pool = pools_[handle];
  if (!pool) return allocate();
  // What the pool keeps will probably serve. Only the driver can tell.
  if (!pool->charge.raise_to(std::max(bytes, pool->used_bytes + bytes))) return CUDA_ERROR_OUT_OF_MEMORY;
  CUresult status = allocate();
  if (status == CUDA_SUCCESS) pool->used_bytes += bytes;
  const auto fits = [&] { return pool->charge.raise_to(held_by(*pool)); };
  if (status == CUDA_SUCCESS && !fits() && (api_.cuMemPoolTrimTo(handle, 0), !fits())) {
    api_.cuMemFreeAsync(*address, stream);
    api_.cuMemPoolTrimTo(handle, 0);
    pool->used_bytes -= bytes;
    status = CUDA_ERROR_OUT_OF_MEMORY;
  }
  pool->charge.set(held_by(*pool));
  if (status == CUDA_SUCCESS) allocations_.insert_or_assign(*address, Allocation{pool, bytes});
  return status;
}

void Pools::note_free(CUdeviceptr address) {
  const std::lock_guard lock(mutex_);
  const auto freed = allocations_.extract(address);
  if (!freed) return;
  Pool& pool = *freed.mapped().pool;
  pool.used_bytes -= freed.mapped().bytes;
  pool.charge.set(held_by(pool));
}

void Pools::refresh() {
  // Another thread may be waiting in the driver for this one's next launch.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  for (const auto& [handle, pool] : pools_) {
    if (pool && pool->charge.bytes() > pool->used_bytes) pool->charge.set(held_by(*pool));
  }
}

void Pools::trim() {
  const std::lock_guard lock(mutex_);
  for (const auto& [handle, pool] : pools_) {
    if (!pool || pool->charge.bytes() == pool->used_bytes) continue;
    api_.cuMemPoolTrimTo(handle, 0);
    pool->charge.set(held_by(*pool));
  }
}

}  // namespace elastic::limits
