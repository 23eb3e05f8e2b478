#include "launch/dispatch/stream_shares.h"

#include <algorithm>
#include <cmath>

#include "launch/dispatch/size.h"
#include "measure/occupancy.h"
#include "plan/placement.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

using registry::Clock;

// A GPU that has not come to rest may be running a kernel that never ends.
constexpr std::chrono::seconds kBetweenVainWaits{10};

}  // namespace

void StreamShares::set(registry::Stream& stream, double share) {
  if (share != 0) {
    are_used_ = true;
    const std::lock_guard lock(placing_);
    std::vector<device::Share> taken;
    const Clock::time_point recently = registry::coarse_now() - registry::kAloneAfter;
    for (const auto& other : registry_.streams_since(*stream.context, Clock::time_point::min())) {
      if (other.get() != &stream && (other->goals.has_share() || other->last_launch.load() >= recently))
        taken.push_back(other->goals.partition.load().share);
    }
    const device::Share before = stream.goals.partition.load().share;
    stream.goals.partition = {.share = plan::place_partition(share, stream.context->gpu.sms, before, taken),
                              .mechanism = Mode::partition};
  }
  stream.goals.share = share;
}

StreamShares::Means StreamShares::means_for(const Call& call, const registry::Stream& stream,
                                            const registry::Kernel& kernel) {
  const double share = stream.goals.share.load(std::memory_order_relaxed);
  if (share == 0 || share == 1) return Means::none_needed;
  if (!kernel.module) return Means::none_possible;
  const driver::Gpu& gpu = kernel.context->gpu;
  const measure::Demand demand{call.shape.threads(), call.shape.dynamic_shared_bytes};
  const std::uint32_t occupancy = measure::occupancy_of(gpu, kernel.footprint, demand).blocks_per_sm;
  if (static_cast<double>(call.shape.grid.size()) <= std::max(1.0, share * occupancy * gpu.sms))
    return Means::none_needed;
  if (kernel.forms() == nullptr || !kernel.forms()->all.empty()) return Means::rewriting;
  const bool may_be_confined =
      kernel.is_allowed(Mode::partition) && kernel.confinable() >= rewrite::Confinable::large_grids;
  return may_be_confined ? Means::partition : Means::none_possible;
}

bool StreamShares::request(const Call& call) {
  const Gate::Passage passage(gate_);
  const auto [stream, kernel, capturing] = registry_.look_up(call.stream, call.function, call.caller);
  if (stream == nullptr || kernel == nullptr) return false;
  const Means means = means_for(call, *stream, *kernel);
  bool is_missing = false;
  if (means == Means::rewriting && kernel->forms() == nullptr) {
    const Conditions conditions = conditions_of(call, *kernel);
    preparer_.request({kernel->shared_from_this(), call.shape, conditions.in_clusters()});
    is_missing = true;
  } else if (means == Means::partition) {
    const plan::SmRange partition = stream->goals.partition.load().range();
    is_missing = partition.count != 0 &&
                 preparer_.request_partitions(stream->context, {&partition, 1}) == Preparer::Readiness::pending;
  }
  return is_missing && registry::coarse_now() - stream->goals.waited_in_vain_at.load() > kBetweenVainWaits;
}

void StreamShares::prepare_and_wait(const Call& call) {
  // One round finds that a kernel is closed, and the next brings its partition. Other streams' new kernels need more.
  constexpr int kRounds = 4;
  for (int round = 0; round < kRounds; ++round) {
    if (!request(call)) return;
    preparer_.insist();
  }
  if (!request(call)) return;
  if (registry::Stream* stream = registry_.look_up(call.stream, nullptr).stream)
    stream->goals.waited_in_vain_at = registry::coarse_now();
}

void StreamShares::note_miss(registry::Stream& stream, Reason reason, std::string_view what) {
  stream.goals.last_miss = reason;
  if (stream.goals.misses++ == 0)
    log::warn_once("share", concat(what, " is not held to its stream's share: ", message_of(reason)));
}

}  // namespace elastic::launch
