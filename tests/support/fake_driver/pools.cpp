// Memory that is allocated in a stream's order: from pools, and by graphs. It stays with its stream once it is freed.

#include <algorithm>

#include "tests/support/fake_driver/entry.h"
#include "tests/support/fake_driver/graph.h"

namespace fake {
namespace {

constexpr std::size_t kChunkBytes = 32 << 20;

struct Pool {
  using Handle = CUmemoryPool;
  static constexpr const char* kKind = "pool";
  Handle handle = nullptr;
  cuuint64_t threshold = 0;
  MarkerPointer last_free;  ///< Nothing is given back before it is reached.
  std::map<std::uint64_t, std::size_t> used_by_stream;
  std::map<std::uint64_t, std::size_t> reserved_by_stream;

  void use(std::uint64_t stream, std::size_t bytes) {
    std::size_t& reserved = reserved_by_stream[stream];
    reserved = std::max(reserved, ((used_by_stream[stream] += bytes) + kChunkBytes - 1) / kChunkBytes * kChunkBytes);
  }
  void trim() {
    if (last_free && !last_free->reached) return;
    reserved_by_stream.clear();
    for (const auto& [stream, bytes] : used_by_stream) use(stream, 0);
  }
  cuuint64_t reserved() const {
    cuuint64_t sum = 0;
    for (const auto& [stream, bytes] : reserved_by_stream) sum += bytes;
    return sum;
  }
};

struct Allocation {
  CUmemoryPool pool;
  std::uint64_t stream;
  std::size_t bytes;
};

struct Ordered {
  std::array<CUmemoryPool, kDevices> defaults{};
  CUmemoryPool of_graphs = all<Pool>().add().handle;
  std::map<CUdeviceptr, Allocation> allocations;
};

Pool& graph_pool() { return all<Pool>().at(forever<Ordered>().of_graphs); }

void allocate_in(Pool& pool, std::uint64_t stream, CUdeviceptr address, std::size_t bytes) {
  require(forever<Ordered>().allocations.emplace(address, Allocation{pool.handle, stream, bytes}).second);
  pool.use(stream, bytes);
}

}  // namespace

bool free_in_order(CUdeviceptr address) {
  const auto freed = forever<Ordered>().allocations.extract(address);
  if (Pool* pool = freed ? all<Pool>().find(freed.mapped().pool) : nullptr)
    pool->used_by_stream[freed.mapped().stream] -= freed.mapped().bytes;
  return !freed.empty();
}

void release_from_pools() {
  const auto is_past_threshold = [](const Pool& pool) { return pool.reserved() > pool.threshold; };
  for (Pool* pool : all<Pool>().where(is_past_threshold)) {
    if (pool != &graph_pool()) pool->trim();
  }
}

void take_graph_memory(const std::vector<Step>& steps, std::uint64_t stream) {
  for (const Step& step : steps) {
    if (step.bytes != 0) allocate_in(graph_pool(), stream, step.address, step.bytes);
    if (step.bytes == 0 && step.address != 0) require(free_in_order(step.address));
  }
}

FAKE_CALL(cuMemPoolCreate, 11020, (CUmemoryPool * pool), (pool)) { *pool = all<Pool>().add().handle; }
FAKE_CALL(cuMemPoolDestroy, 11020, (CUmemoryPool pool), (pool)) { all<Pool>().remove(pool); }
FAKE_CALL(cuMemPoolTrimTo, 11020, (CUmemoryPool pool), (pool)) { all<Pool>().at(pool).trim(); }

FAKE_CALL(cuDeviceGetMemPool, 11020, (CUmemoryPool * pool, CUdevice device), (pool, device)) {
  CUmemoryPool& own = forever<Ordered>().defaults.at(device);
  if (own == nullptr) body_cuMemPoolCreate(&own);
  *pool = own;
}

FAKE_CALL(cuMemPoolSetAttribute, 11020, (CUmemoryPool pool, CUmemPool_attribute attribute, cuuint64_t* value),
          (pool, attribute, value)) {
  require(attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
  all<Pool>().at(pool).threshold = *value;
}

FAKE_CALL(cuMemPoolGetAttribute, 11020, (CUmemoryPool pool, CUmemPool_attribute attribute, cuuint64_t* value),
          (pool, attribute, value)) {
  require(attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
  *value = all<Pool>().at(pool).reserved();
}

FAKE_STREAM_CALL(cuMemAllocFromPoolAsync, 11020,
                 (CUdeviceptr * address, std::size_t bytes, CUmemoryPool pool, CUstream stream),
                 (address, bytes, pool, stream)) {
  allocate_in(all<Pool>().at(pool), stream_of(stream).id, *address = reserve(bytes), bytes);
}

FAKE_STREAM_CALL(cuMemAllocAsync, 11020, (CUdeviceptr * address, std::size_t bytes, CUstream stream),
                 (address, bytes, stream)) {
  CUmemoryPool pool = nullptr;
  body_cuDeviceGetMemPool(&pool, stream_of(stream).context->device);
  body_cuMemAllocFromPoolAsync(address, bytes, pool, stream);
}

FAKE_STREAM_CALL(cuMemFreeAsync, 11020, (CUdeviceptr address, CUstream stream), (address, stream)) {
  const auto freed = forever<Ordered>().allocations.find(address);
  if (Pool* pool = freed == forever<Ordered>().allocations.end() ? nullptr : all<Pool>().find(freed->second.pool))
    pool->last_free = submit(stream_of(stream), {});
  require(free_in_order(address) || stream_of(stream).context->memory.erase(address) != 0);
}

FAKE_CALL(cuDeviceGetGraphMemAttribute, 11040, (CUdevice device, CUgraphMem_attribute attribute, cuuint64_t* value),
          (device, attribute, value)) {
  require(device < kDevices && attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT);
  *value = graph_pool().reserved();
}

FAKE_CALL(cuDeviceGraphMemTrim, 11040, (), ()) { graph_pool().trim(); }

}  // namespace fake
