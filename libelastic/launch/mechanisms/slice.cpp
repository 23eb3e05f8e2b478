#include "launch/mechanisms/slice.h"

#include <algorithm>
#include <cmath>

#include "driver/api.h"
#include "launch/gate/submission.h"
#include "launch/mechanisms/constants.h"
#include "launch/mechanisms/crowding.h"
#include "launch/mechanisms/rewriting.h"
#include "measure/occupancy.h"
#include "plan/tuning.h"

namespace elastic::launch {
namespace {

using driver::api;
using driver::order_after;
using Nanoseconds = std::chrono::duration<double, std::nano>;

// The host needs about 4 us a slice, so shorter ones would leave the GPU waiting.
constexpr std::chrono::microseconds kShortestSlice{20};

/// A side stream waits for an event while it has no slice. That keeps the process's time slice, even through a pause.
bool may_overlap_slices(const Order& order) {
  return order.gpu().is_under_mps || !order.checkpoints.are_for_processes();
}

/// Blocks in flight at once. Long blocks get the share's seats; short ones get the GPU for the share's part of a slice.
/// Between checkpoints each slice fills the GPU, and the next stands ready if it may.
std::uint64_t blocks_in_flight(const Order& order, std::uint32_t occupancy, std::chrono::microseconds length) {
  const std::uint32_t wave = order.gpu().sms * occupancy;
  if (order.checkpoints) {
    const double slices = std::min(order.kernel.longest_time_of(order.call.shape) / length, plan::kMostDivisions);
    const double waves = static_cast<double>(order.call.shape.grid.size()) / wave / std::max(slices, 1.0);
    return (may_overlap_slices(order) ? 2 : 1) * wave * static_cast<std::uint64_t>(std::ceil(waves));
  }
  const std::uint32_t seats = order.seats(occupancy);
  const Nanoseconds per_block(order.kernel.nanoseconds_per_block.load(std::memory_order_relaxed));
  if (order.is_sized || per_block.count() <= 0 || (seats < wave && per_block * wave >= kShortestSlice)) return seats;
  const double waves = length / (per_block * wave) * seats / wave;
  return wave * static_cast<std::uint64_t>(std::clamp(waves, 1.0, 1e6));
}

class Slicer {
 public:
  Slicer(const Order& order, Submission& submission) : order_(order), submission_(submission) {
    const device::Extent blocks = order.call.shape.grid;
    const device::Extent cluster = order.conditions.cluster;
    window_.grid = {blocks.x / cluster.x, blocks.y / cluster.y, blocks.z / cluster.z};
  }

  bool has_begun() const { return window_.first != 0; }
  bool is_done() const { return window_.first == window_.grid.size(); }

  CUresult submit_next(std::uint64_t blocks, CUstream stream) {
    const device::Extent cluster = order_.conditions.cluster;
    const std::uint64_t clusters = std::max<std::uint64_t>(1, std::min(blocks, device::kMaxWindow) / cluster.size());
    window_.count = static_cast<std::uint32_t>(std::min(clusters, window_.grid.size() - window_.first));
    registry::Shape physical = order_.call.shape;
    physical.grid = {window_.count * cluster.x, cluster.y, cluster.z};
    const CUresult status = submission_.submit(device::slice_record(window_), physical, stream);
    if (status == CUDA_SUCCESS) window_.first += window_.count;
    return status;
  }

 private:
  const Order& order_;
  Submission& submission_;
  device::Window window_;
};

/// Slices alternate with the side stream, if there is one.
Outcome submit_all(const Order& order, Submission& submission, std::uint64_t blocks, const SideStream* side) {
  CUstream own = order.call.stream;
  if (side != nullptr && !order_after(own, side->stream, side->event)) side = nullptr;
  if (side != nullptr && (order.workers == 0 || order.is_sized)) blocks = (blocks + 1) / 2;

  Slicer slicer(order, submission);
  CUresult status = CUDA_SUCCESS;
  for (bool aside = false; status == CUDA_SUCCESS && !slicer.is_done(); aside = !aside && side != nullptr) {
    CUstream stream = aside ? side->stream : own;
    if (slicer.has_begun()) order.checkpoints.queue_in(stream);
    status = slicer.submit_next(blocks, stream);
  }
  if (!slicer.has_begun()) return Outcome::declined(Reason::launch_refused, status);
  if (side != nullptr && !order_after(side->stream, own, side->event)) status = api().cuStreamSynchronize(side->stream);
  // Blocks have run, so the original cannot take over: what is left gets one more chance, in as few pieces as can be.
  while (!slicer.is_done() && (status = slicer.submit_next(device::kMaxWindow, own)) == CUDA_SUCCESS) {
  }
  return {.mode = Mode::slice, .status = status};
}

}  // namespace

Outcome launch_slices(const Order& order, registry::Stream& stream, std::chrono::microseconds length) {
  const registry::Forms& forms = *order.kernel.forms();
  const registry::Form* form = forms.find(Mode::slice);
  const registry::Shape& shape = order.call.shape;
  if (form == nullptr) return Outcome::declined(Reason::launch_shape);
  if (order.conditions.in_clusters() && !forms.eligibility.slices_clusters) return Outcome::declined(Reason::clusters);
  const measure::Demand demand{shape.threads(), shape.dynamic_shared_bytes, order.conditions.carveout_percent};
  const measure::Occupancy occupancy = measure::occupancy_of(order.gpu(), form->footprint, demand);
  if (const Reason refusal = refusal_of_occupancy(order, occupancy); refusal != Reason::none)
    return Outcome::declined(refusal);

  const std::uint64_t blocks =
      order.workers != 0 ? order.workers : blocks_in_flight(order, occupancy.blocks_per_sm, length);
  if (!order.fixed && shape.grid.size() <= blocks) return Outcome::declined(Reason::small_grid);
  Submission submission(order.call, order.conditions, *form, stream.argument_pointers);
  if (!submission.has_arguments()) return Outcome::declined(Reason::launch_arguments);
  if (!form->constants.empty() && !(order.may_copy_constants && owns_constants(order.kernel, stream)))
    return Outcome::declined(Reason::needs_copied_constants);
  if (!copy_constants(*form, order.call.stream)) return Outcome::declined(Reason::constants_not_copied);
  Workspace& workspace = order.workspace();
  if (order.assignment.urgent) submission.set_priority(workspace.highest_priority());
  if (shape.grid.size() <= blocks) return submit_all(order, submission, blocks, nullptr);

  registry::Context& context = *stream.context;
  if (!workspace.job_of(stream)) return Outcome::declined(Reason::no_memory);
  if (!context.has_held_back) context.has_held_back = true;
  SliceEnds::End& end = workspace.slice_ends().of(stream.lease.slot);
  std::unique_lock lock(end.mutex);
  // Slices take places in the driver's queue, which behind a wait do not come free.
  if (!context.waiting_work->nothing_waits()) {
    lock.unlock();
    return order.is_sized ? submit_all(order, submission, blocks, nullptr) : Outcome::declined(Reason::beside_waiting);
  }
  if (!driver::ensure_event_in(context.handle, end.event)) return Outcome::declined(Reason::launch_refused);
  const bool overlaps = (blocks > 1 || !order.is_sized) && may_overlap_slices(order);
  const SideStream* side = overlaps ? workspace.side_stream_of(stream) : nullptr;
  if (side != nullptr) submission.inherit_from(stream);
  const Outcome outcome = submit_all(order, submission, blocks, side);
  end.is_queued = api().cuEventRecord(end.event, order.call.stream) == CUDA_SUCCESS;
  return outcome;
}

Outcome launch_between_checkpoints(const AssignedLaunch& launch, const Checkpoints& checkpoints, Preparer& preparer) {
  const auto& [call, stream, kernel, hold, place, assignment] = launch;
  const registry::Forms* forms = kernel.forms();
  if (!kernel.module || (forms != nullptr && forms->find(Mode::slice) == nullptr)) return {};
  const Conditions conditions = conditions_of(call, kernel);
  if (conditions.refusal != Reason::none) return {};
  if (forms == nullptr) preparer.request({kernel.shared_from_this(), call.shape, conditions.in_clusters()});
  if (forms == nullptr || !hold.close(stream.is_blocking)) return {};
  mirror_carveout(kernel, conditions.carveout_percent);
  return launch_slices({.call = call,
                        .conditions = conditions,
                        .kernel = kernel,
                        .may_copy_constants = may_copy_constants(*forms, stream, hold),
                        .checkpoints = checkpoints},
                       stream, std::chrono::duration_cast<std::chrono::microseconds>(plan::kBetweenCheckpoints));
}

const Mechanism& mechanisms::slice() {
  static constexpr Rewriting kMechanism(Mode::slice);
  return kMechanism;
}

}  // namespace elastic::launch
