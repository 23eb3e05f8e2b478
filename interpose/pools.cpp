// The calls for memory that is allocated in a stream's order, from a pool or by a graph.

#include "interpose/memory.h"

namespace elastic::interpose {
namespace {

using runtime::Runtime;

/// Without a pool, from the device's current one.
template <class... Arguments>
CUresult allocate(Hook hook, CUmemoryPool pool, CUstream stream, CUdeviceptr* address, std::size_t bytes,
                  Arguments... rest) {
  const Interception next(hook);
  limits::MemoryKeeper* keeper = memory_keeper(next);
  const auto call = [&] { return next(address, bytes, rest...); };
  return next.in_stream(next.named(stream), [&] {
    if (keeper == nullptr || bytes == 0) return call();
    return or_out_of_memory([&] {
      // A capturing stream gets an allocation node, which counts when its graph is launched.
      const registry::Stream* known = Runtime::existing()->registry().look_up(next.named(stream), nullptr).stream;
      limits::Account* account = known == nullptr ? nullptr : keeper->account_of(known->context->gpu.device);
      if (account == nullptr) return call();
      const driver::RelaxedCapture relaxed;
      if (pool == nullptr) keeper->api().cuDeviceGetMemPool(&pool, known->context->gpu.device);
      return keeper->with_room(
          [&] { return keeper->pools().allocate(pool, *account, bytes, next.named(stream), address, call); });
    });
  });
}

CUresult free_in_order(Hook hook, CUdeviceptr address, CUstream stream) {
  const Interception next(hook);
  limits::MemoryKeeper* keeper = memory_keeper(next);
  return next.in_stream(next.named(stream), [&] {
    const auto call = [&] { return next(address, stream); };
    if (keeper == nullptr) return call();
    keeper->pools().note_free(address);
    return keeper->allocations().remove(limits::Allocations::By::address, address, address, call);
  });
}

CUresult pool_of(Hook hook, CUmemoryPool* pool, CUdevice device) {
  const auto note = [&](limits::MemoryKeeper& keeper) { keeper.pools().add(*pool, keeper.account_of(device)); };
  return follow_memory(hook, note, pool, device);
}

CUresult pool_at(Hook hook, CUmemoryPool* pool, CUmemLocation* location, CUmemAllocationType type) {
  const auto note = [&](limits::MemoryKeeper& keeper) { keeper.add_pool(*pool, *location, type); };
  return follow_memory(hook, note, pool, location, type);
}

CUresult upload(Hook hook, CUgraphExec executable, CUstream stream) {
  const Interception next(hook);
  return with_graph_memory(next, executable, stream, false, [&] {
    return next.in_stream(next.named(stream), [&] { return next(executable, stream); });
  });
}

}  // namespace

#define ELASTIC_ORDERED_HOOKS(suffix)                                                                       \
  ELASTIC_HOOK(cuMemAllocAsync##suffix, (CUdeviceptr * address, std::size_t bytes, CUstream stream)) {      \
    return allocate(Hook::for_cuMemAllocAsync##suffix, nullptr, stream, address, bytes, stream);            \
  }                                                                                                         \
  ELASTIC_HOOK(cuMemAllocFromPoolAsync##suffix,                                                             \
               (CUdeviceptr * address, std::size_t bytes, CUmemoryPool pool, CUstream stream)) {            \
    return allocate(Hook::for_cuMemAllocFromPoolAsync##suffix, pool, stream, address, bytes, pool, stream); \
  }                                                                                                         \
  ELASTIC_HOOK(cuMemFreeAsync##suffix, (CUdeviceptr address, CUstream stream)) {                            \
    return free_in_order(Hook::for_cuMemFreeAsync##suffix, address, stream);                                \
  }                                                                                                         \
  ELASTIC_HOOK(cuGraphUpload##suffix, (CUgraphExec executable, CUstream stream)) {                          \
    return upload(Hook::for_cuGraphUpload##suffix, executable, stream);                                     \
  }

ELASTIC_ORDERED_HOOKS()
ELASTIC_ORDERED_HOOKS(_ptsz)

ELASTIC_HOOK(cuMemPoolCreate, (CUmemoryPool * pool, const CUmemPoolProps* given)) {
  const auto note = [&](limits::MemoryKeeper& keeper) { keeper.add_pool(*pool, given->location, given->allocType); };
  return follow_memory(Hook::for_cuMemPoolCreate, note, pool, given);
}

ELASTIC_HOOK(cuDeviceGetDefaultMemPool, (CUmemoryPool * pool, CUdevice device)) {
  return pool_of(Hook::for_cuDeviceGetDefaultMemPool, pool, device);
}

ELASTIC_HOOK(cuDeviceGetMemPool, (CUmemoryPool * pool, CUdevice device)) {
  return pool_of(Hook::for_cuDeviceGetMemPool, pool, device);
}

ELASTIC_HOOK(cuMemGetDefaultMemPool, (CUmemoryPool * pool, CUmemLocation* location, CUmemAllocationType type)) {
  return pool_at(Hook::for_cuMemGetDefaultMemPool, pool, location, type);
}

ELASTIC_HOOK(cuMemGetMemPool, (CUmemoryPool * pool, CUmemLocation* location, CUmemAllocationType type)) {
  return pool_at(Hook::for_cuMemGetMemPool, pool, location, type);
}

ELASTIC_HOOK(cuMemPoolDestroy, (CUmemoryPool pool)) {
  const Interception next(Hook::for_cuMemPoolDestroy);
  limits::MemoryKeeper* keeper = memory_keeper(next);
  return keeper == nullptr ? next(pool) : keeper->pools().destroy(pool, [&] { return next(pool); });
}

ELASTIC_HOOK(cuMemPoolTrimTo, (CUmemoryPool pool, std::size_t bytes)) {
  return follow_memory(
      Hook::for_cuMemPoolTrimTo, [](limits::MemoryKeeper& keeper) { keeper.pools().refresh(); }, pool, bytes);
}

ELASTIC_HOOK(cuDeviceGraphMemTrim, (CUdevice device)) {
  return follow_memory(
      Hook::for_cuDeviceGraphMemTrim, [](limits::MemoryKeeper& keeper) { keeper.graphs().refresh(); }, device);
}

}  // namespace elastic::interpose
