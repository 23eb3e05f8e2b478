#include "launch/mechanisms/partition.h"

#include <algorithm>

#include "driver/api.h"
#include "launch/gate/other_processes.h"
#include "launch/mechanisms/loop.h"
#include "measure/profile.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

using driver::api;

/// A long launch loops, with a worker for each seat of the partition, so that helpers can join it from outside.
Outcome launch_in_lane(Order order, registry::Stream& stream) {
  if (order.assignment.grows && order.kernel.forms() != nullptr && order.is_long()) {
    order.assignment.exact = true;
    order.assignment.second_form = false;
    if (const Outcome looped = launch_loop(order, stream); looped.mode == Mode::loop) return looped;
  }
  return launch_kernel(order.call) == CUDA_SUCCESS ? Outcome{Mode::partition}
                                                   : Outcome::declined(Reason::launch_refused);
}

class Confinement final : public Mechanism {
 public:
  /// The driver makes no green context once PM sampling has begun.
  Preparer::Readiness prepare(measure::Costs& /*costs*/, const std::shared_ptr<registry::Context>& context,
                              const Facilities& facilities) const override {
    return facilities.options.pm_sampling ? Preparer::Readiness::never
                                          : facilities.preparer.request_partitions(context, {});
  }

  std::optional<plan::Offer> offer(measure::Costs& costs) const override {
    std::vector<measure::Cost*> confinable = costs.ranked();
    std::erase_if(confinable, [](const measure::Cost* cost) {
      return cost->has_own_size || !measure::can_be_confined(*cost->kernel, cost->shape);
    });
    return measure::are_enough(confinable, costs) ? std::optional(plan::Offer{Mode::partition}) : std::nullopt;
  }

  Outcome launch(const AssignedLaunch& launch, const Facilities& facilities) const override {
    const auto& [call, stream, kernel, hold, place, assignment] = launch;
    if (!hold.close(stream.is_blocking)) return Outcome::declined(StreamLocks::refusal());
    Admission admission = admit(stream, place.probe(), assignment, facilities.preparer);
    return admission ? launch_confined(call, kernel, assignment, admission, stream, place.probe_index())
                     : Outcome::declined(admission.refusal());
  }
};

}  // namespace

const Mechanism& mechanisms::partition() {
  static constexpr Confinement kMechanism;
  return kMechanism;
}

Admission::Admission(registry::Stream& stream, plan::SmRange range) {
  registry::Context& context = *stream.context;
  if (context.waiting_work->may_wait()) {
    refusal_ = Reason::beside_waiting;
    return;
  }
  if (!context.is_furnished || (partition_ = context.workspace->partitions().find(range)) == nullptr) return;
  if (!may_confine_beside_others(context)) return;
  if (!context.has_held_back) context.has_held_back = true;
  // A native launch may block behind work that waits, so a refusal keeps no lock.
  std::unique_lock lock(partition_->mutex);
  if (partition_->is_for(range)) refusal_ = find_lane(stream);
  if (refusal_ == Reason::none) lock_ = std::move(lock);
}

Reason Admission::find_lane(registry::Stream& stream) {
  registry::Context& context = *stream.context;
  if (!context.waiting_work->nothing_waits()) return Reason::beside_waiting;
  if (!context.workspace->job_of(stream) || stream.lease.slot >= Partition::kLanes) return Reason::no_memory;
  if (!context.lacks_partitions) lane_ = partition_->lane(stream.lease.slot, context.handle);
  if (lane_ != nullptr) return Reason::none;
  if (!context.lacks_partitions.exchange(true))
    log::warn_once("partition", "no kernel runs in a partition: its stream could not be created");
  return Reason::no_partition;
}

bool Admission::ends_in(CUstream stream) {
  lane_->is_busy = true;
  return api().cuEventRecord(lane_->event, stream) == CUDA_SUCCESS;
}

Admission admit(registry::Stream& stream, const measure::Probe* probe, plan::Assignment& assignment,
                Preparer& preparer) {
  Admission admission(stream, assignment.range());
  if (admission.refusal() == Reason::no_memory) preparer.request_new_round(stream.context);
  if (admission.refusal() == Reason::no_partition) assignment = {};
  // A confined launch may not be able to grow, so it must not outlast the rivals' queues by much.
  if (admission && probe != nullptr && !probe->has_company_ahead()) return Admission(Reason::outlasts_rivals);
  return admission;
}

Reason refusal_to_confine(const registry::Kernel& kernel, const registry::Shape& shape, const Conditions& conditions,
                          std::uint32_t largest_cluster) {
  if (conditions.refusal != Reason::none) return conditions.refusal;
  if (conditions.cluster.size() > largest_cluster) return Reason::clusters;
  if (!kernel.is_allowed(Mode::partition)) return Reason::rule;
  return measure::ends_on_few_sms(kernel, shape) ? Reason::none : Reason::may_need_whole_gpu;
}

Outcome launch_confined(const Call& call, registry::Kernel& kernel, const plan::Assignment& assignment,
                        Admission& admission, registry::Stream& stream, std::optional<std::uint32_t> probe) {
  if (!kernel.module) return Outcome::declined(Reason::no_ptx);
  if (call.attributes.size() > kMostAttributes) return Outcome::declined(Reason::launch_attribute);
  const Partition::Lane& lane = admission.lane();
  Attributes attributes(call.attributes);
  // The hop makes the launch wait for all of the last one, which a programmatic dependency allows.
  attributes.remove(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
  attributes.add(stream.inherited);
  attributes.add_priority(stream.priority);
  const Call moved{kernel.original, call.shape,        lane.stream,     call.parameters,
                   call.extra,      attributes.span(), call.cooperative};
  const Conditions conditions = conditions_of(moved, kernel);
  if (const Reason refusal = refusal_to_confine(kernel, call.shape, conditions, admission.largest_cluster());
      refusal != Reason::none)
    return Outcome::declined(refusal);

  if (!driver::order_after(call.stream, lane.stream, lane.event)) return Outcome::declined(Reason::no_partition);
  Outcome outcome = launch_in_lane({moved, conditions, kernel, assignment, Workspace::kWholeTable, probe}, stream);
  if (outcome.mode == Mode::native) return outcome;
  if (!admission.ends_in(lane.stream) || api().cuStreamWaitEvent(call.stream, lane.event, 0) != CUDA_SUCCESS)
    outcome.status = api().cuStreamSynchronize(lane.stream);
  return outcome;
}

}  // namespace elastic::launch
