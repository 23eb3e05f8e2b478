// The original kernel, whose blocks get free SMs before those of the stream's equals.

#include "launch/mechanisms/priority.h"

#include "launch/gate/attributes.h"
#include "launch/gate/other_processes.h"
#include "launch/mechanisms/mechanism.h"
#include "measure/profile.h"

namespace elastic::launch {
namespace {

class Priority final : public Mechanism {
 public:
  Preparer::Readiness prepare(measure::Costs& /*costs*/, const std::shared_ptr<registry::Context>& context,
                              const Facilities& facilities) const override {
    if (!facilities.preparer.request_vetting()) return Preparer::Readiness::pending;
    return may_raise(*context) ? Preparer::Readiness::ready : Preparer::Readiness::never;
  }

  std::optional<plan::Offer> offer(measure::Costs& costs) const override {
    std::vector<measure::Cost*> raised = costs.ranked();
    std::erase_if(raised, [](const measure::Cost* cost) {
      return cost->has_own_size || refusal_to_raise(*cost->kernel, {.shape = cost->shape}) != Reason::none;
    });
    return measure::are_enough(raised, costs) ? std::optional(plan::Offer{Mode::priority}) : std::nullopt;
  }

  Outcome launch(const AssignedLaunch& launch, const Facilities& /*facilities*/) const override {
    const auto& [call, stream, kernel, hold, place, assignment] = launch;
    const Reason refusal = may_raise(*stream.context) ? refusal_to_raise(kernel, call) : Reason::beside_waiting;
    if (refusal != Reason::none) return Outcome::declined(refusal);
    Attributes attributes(call.attributes);
    attributes.add_priority(stream.raised_priority());
    Call raised = call;
    raised.attributes = attributes.span();
    return launch_kernel(raised) == CUDA_SUCCESS ? Outcome{Mode::priority} : Outcome::declined(Reason::launch_refused);
  }
};

}  // namespace

const Mechanism& mechanisms::priority() {
  static constexpr Priority kMechanism;
  return kMechanism;
}

bool may_raise(const registry::Context& context) {
  const registry::WaitingWork& work = *context.waiting_work;
  return work.nothing_waits() && !work.has_whole_gpu_kernel && !has_waiting_neighbour(context);
}

Reason refusal_to_raise(const registry::Kernel& kernel, const Call& call) {
  if (call.is_cooperative()) return Reason::cooperative;
  if (call.attributes.size() > kMostAttributes || call.own_priority()) return Reason::launch_attribute;
  if (!kernel.is_allowed(Mode::priority)) return Reason::rule;
  // Two kernels whose blocks wait for each other could each get a part of the GPU, if one overtook the other.
  return measure::ends_on_few_sms(kernel, call.shape) ? Reason::none : Reason::may_need_whole_gpu;
}

}  // namespace elastic::launch
