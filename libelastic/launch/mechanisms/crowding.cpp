#include "launch/mechanisms/crowding.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "driver/api.h"
#include "launch/gate/context_drain.h"
#include "measure/profile.h"

namespace elastic::launch {
namespace {

using driver::api;

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr std::uint64_t kOddFactor = 0x9E3779B97F4A7C15;

/// Threads take 11 bits, and registers and shared bytes at most 20.
std::uint64_t key_of(std::uint64_t threads, std::uint64_t more_threads, std::uint64_t amount, std::uint64_t bytes) {
  return threads | more_threads << 11 | amount << 22 | bytes << 42;
}

/// With a stream, that waits. Otherwise the caller does, and gives up: the work could itself be waiting for it.
void outwait_queued_work(registry::Registry& registry, registry::Context& context, CUstream stream) {
  const auto paused = registry.pause_own_threads();
  if (!paused || !registry.is_usable(context)) return;
  const driver::ContextScope scope(context.handle);
  if (!scope || !driver::record_all_work(context.handle, context.drained)) return;
  if (stream != nullptr && api().cuStreamWaitEvent(stream, context.drained, 0) == CUDA_SUCCESS)
    return driver::forget_all_work(context.drained);
  const auto deadline = registry::Clock::now() + ContextDrain::kMostPatience;
  while (api().cuEventQuery(context.drained) == CUDA_ERROR_NOT_READY && registry::Clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  driver::forget_all_work(context.drained);
}

}  // namespace

Reason refusal_of_occupancy(const Order& order, const measure::Occupancy& rewritten) {
  if (rewritten.blocks_per_sm == 0) return Reason::launch_shape;
  if (order.is_sized) return Reason::none;
  registry::Kernel& kernel = order.kernel;
  const registry::Shape& shape = order.call.shape;
  const auto [threads, registers, shared_bytes, slots] = rewritten.block;
  const std::uint64_t key = key_of(shape.threads(), threads, registers, shared_bytes);
  const bool counts_blocks = kernel.forms()->eligibility.counts_resident_blocks;
  registry::Leftovers& leftovers = kernel.context->leftovers;
  const bool is_admitted = kernel.last_admitted.load(kRelaxed) == key && !leftovers.crowd_any();
  if (is_admitted && !counts_blocks) return Reason::none;

  const measure::Occupancy original = measure::occupancy_of(
      order.gpu(), kernel.footprint, {shape.threads(), shape.dynamic_shared_bytes, order.conditions.carveout_percent});
  if (counts_blocks && rewritten.blocks_per_sm > original.blocks_per_sm) return Reason::more_resident;
  if (is_admitted) return Reason::none;
  if (!leftovers.admit({original.block, rewritten.block})) return Reason::needs_more_room;
  kernel.last_admitted.store(key, kRelaxed);
  return Reason::none;
}

void note_leftovers(registry::Registry& registry, registry::Kernel& kernel, const registry::Shape& shape,
                    std::uint64_t queue, CUstream stream) {
  registry::Context& context = *kernel.context;
  const std::uint64_t waves = (shape.grid.size() + context.gpu.sms - 1) / context.gpu.sms;
  // An odd factor spreads the queue over all bits, and no two queues get the same.
  const std::uint64_t key =
      key_of(shape.threads(), 0, std::min<std::uint64_t>(waves, device::kMaxBlocksPerSm), shape.dynamic_shared_bytes) ^
      queue * kOddFactor;
  std::atomic<std::uint64_t>& known = kernel.crowdings[(key * kOddFactor >> 32) % kernel.crowdings.size()];
  if (known.load(kRelaxed) == key) return;
  if (context.leftovers.add({kernel.shared_from_this(), queue, measure::resources_asked(kernel, shape),
                             measure::resources_of_sm(context.gpu)})) {
    const bool is_first_to_wait = !kernel.has_crowded.load(kRelaxed) && context.waiting_work->is_only_one_kernel();
    outwait_queued_work(registry, context, is_first_to_wait ? stream : nullptr);
  }
  kernel.has_crowded.store(true, kRelaxed);
  known.store(key, kRelaxed);
}

}  // namespace elastic::launch
