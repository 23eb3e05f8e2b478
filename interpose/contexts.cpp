// The calls that may end a context, during which our threads must keep away from it.

#include <array>
#include <atomic>
#include <optional>

#include "driver/api.h"
#include "interpose/hook.h"

namespace elastic::interpose {
namespace {

using registry::Context;
using runtime::Runtime;

void remove_contexts(Runtime& runtime, const std::function<bool(const Context&)>& ends) {
  runtime.registry().remove_contexts(ends);
  if (runtime.memory() != nullptr) runtime.memory()->allocations().drop_those_of_ended_contexts();
}

template <class Ends, class Argument>
CUresult end_contexts(Hook hook, const Ends& ends, Argument argument, std::optional<CUdevice> reset_device = {}) {
  const Interception next(hook);
  if (next.existing_runtime() != nullptr) {
    next.with_runtime([&](Runtime& runtime) {
      const auto paused = runtime.registry().pause_own_threads();
      if (paused) runtime.recorder().catch_up();
      if (reset_device) runtime.close_partitions(*reset_device);
      remove_contexts(runtime, ends);
    });
  }
  return next(argument);
}

auto is_primary_of(CUdevice device) {
  return [device](const Context& context) { return context.is_primary && context.gpu.device == device; };
}

CUresult destroy(Hook hook, CUcontext handle) {
  return end_contexts(
      hook, [handle](const Context& context) { return context.handle == handle; }, handle);
}

CUresult reset(Hook hook, CUdevice device) { return end_contexts(hook, is_primary_of(device), device, device); }

/// The references to each primary context that we have seen the program take. It may hold more.
std::atomic<int>& references_to(CUdevice device) {
  static constinit std::array<std::atomic<int>, 256> by_device{};
  return by_device[static_cast<std::size_t>(device) % by_device.size()];
}

bool may_be_last_release(CUdevice device) {
  std::atomic<int>& references = references_to(device);
  int before = references.load();
  while (before > 0 && !references.compare_exchange_weak(before, before - 1)) {
  }
  return before <= 1;
}

/// Only afterwards is it known whether this was the last reference.
CUresult release(Hook hook, CUdevice device) {
  const Interception next(hook);
  Runtime* runtime = next.existing_runtime();
  const bool may_be_last = may_be_last_release(device);
  if (runtime == nullptr) return next(device);
  const auto paused = runtime->registry().pause_own_threads();
  if (may_be_last && paused) {
    next.with_runtime([device](Runtime& own) {
      own.recorder().catch_up();
      own.close_partitions(device);
    });
  }
  const CUresult status = next(device);
  unsigned flags = 0;
  int active = 0;
  if (driver::api().cuDevicePrimaryCtxGetState(device, &flags, &active) != CUDA_SUCCESS || active == 0) {
    next.with_runtime([device](Runtime& own) { remove_contexts(own, is_primary_of(device)); });
  }
  return status;
}

}  // namespace

ELASTIC_HOOK(cuCtxDestroy, (CUcontext context)) { return destroy(Hook::for_cuCtxDestroy, context); }
ELASTIC_HOOK(cuCtxDestroy_v2, (CUcontext context)) { return destroy(Hook::for_cuCtxDestroy_v2, context); }
ELASTIC_HOOK(cuCtxDetach, (CUcontext context)) { return destroy(Hook::for_cuCtxDetach, context); }
ELASTIC_HOOK(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device)) {
  const CUresult status = Interception(Hook::for_cuDevicePrimaryCtxRetain)(context, device);
  if (status == CUDA_SUCCESS) ++references_to(device);
  return status;
}
ELASTIC_HOOK(cuDevicePrimaryCtxReset, (CUdevice device)) { return reset(Hook::for_cuDevicePrimaryCtxReset, device); }
ELASTIC_HOOK(cuDevicePrimaryCtxReset_v2, (CUdevice device)) {
  return reset(Hook::for_cuDevicePrimaryCtxReset_v2, device);
}
ELASTIC_HOOK(cuDevicePrimaryCtxRelease, (CUdevice device)) {
  return release(Hook::for_cuDevicePrimaryCtxRelease, device);
}
ELASTIC_HOOK(cuDevicePrimaryCtxRelease_v2, (CUdevice device)) {
  return release(Hook::for_cuDevicePrimaryCtxRelease_v2, device);
}

}  // namespace elastic::interpose
