#include "launch/mechanisms/rewriting.h"

#include <cmath>

#include "launch/gate/submission.h"
#include "launch/mechanisms/constants.h"
#include "launch/mechanisms/loop.h"
#include "launch/mechanisms/slice.h"
#include "measure/profile.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

std::chrono::microseconds slice_length(const Options& options, const plan::Assignment& assignment) {
  constexpr int kFactor = 4;
  const std::chrono::microseconds usual(options.slice_us);
  if (assignment.slices == plan::kShortSlices) return usual / kFactor;
  return assignment.slices == plan::kLongSlices ? usual * kFactor : usual;
}

}  // namespace

Preparer::Readiness Rewriting::prepare(measure::Costs& costs, const std::shared_ptr<registry::Context>& /*context*/,
                                       const Facilities& facilities) const {
  bool is_ready = true;
  for (const measure::Cost* cost : measure::long_kernels(costs)) {
    registry::Kernel& kernel = *cost->kernel;
    if (!kernel.requested)
      log::debug(kernel.name(), " competes, at ", std::lround(cost->alone.count()), " us a launch");
    kernel.nanoseconds_per_block =
        static_cast<float>(1e3 * cost->alone.count() / static_cast<double>(cost->shape.grid.size()));
    facilities.preparer.request({cost->kernel, cost->shape});
    is_ready = is_ready && (kernel.forms() != nullptr || !kernel.is_loaded());
  }
  return is_ready ? Preparer::Readiness::ready : Preparer::Readiness::pending;
}

std::optional<plan::Offer> Rewriting::offer(measure::Costs& costs) const {
  const measure::Cost* longest = measure::longest_rewritten(costs);
  if (longest == nullptr) return std::nullopt;
  const registry::Forms& forms = *longest->kernel->forms();
  const bool loops = forms.find(Mode::loop) != nullptr && forms.eligibility.loops_with(longest->shape.block);
  if ((!loops && forms.find(Mode::slice) != nullptr) != (mode_ == Mode::slice)) return std::nullopt;
  return measure::offer_of_forms(mode_, *longest->kernel, longest->shape);
}

Outcome Rewriting::launch(const AssignedLaunch& launch, const Facilities& facilities) const {
  const auto& [call, stream, kernel, hold, place, assignment] = launch;
  if (const registry::Forms* forms = kernel.forms(); forms != nullptr && forms->all.empty())
    return Outcome::declined(forms->failure);
  const Conditions conditions = kernel.module ? conditions_of(call, kernel) : Conditions{Reason::no_ptx};
  const std::optional<std::uint32_t> index = place.probe_index();
  Order order{call, conditions, kernel, assignment, index.value_or(Workspace::kWholeTable), index};
  if (facilities.options.policy == Policy::fixed) {
    order.fixed = true;
    order.workers = facilities.options.workers;
    order.block_threads = facilities.options.block_threads;
  }
  return launch_rewritten(order, stream, hold, facilities);
}

Outcome launch_rewritten(Order& order, registry::Stream& stream, StreamLocks::Hold& hold,
                         const Facilities& facilities) {
  if (order.conditions.refusal != Reason::none) return Outcome::declined(order.conditions.refusal);
  const registry::Forms* forms = order.kernel.forms();
  if (forms == nullptr) return Outcome::declined(order.kernel.requested ? Reason::not_ready : Reason::too_short);
  mirror_carveout(order.kernel, order.conditions.carveout_percent);

  order.may_copy_constants = may_copy_constants(*forms, stream, hold);
  const Outcome looped = launch_loop(order, stream);
  if (looped.reason == Reason::no_memory) facilities.preparer.request_new_round(stream.context);
  if (looped.mode != Mode::native || forms->find(Mode::slice) == nullptr) return looped;
  if (!hold.close(stream.is_blocking)) return Outcome::declined(StreamLocks::refusal());
  return launch_slices(order, stream, slice_length(facilities.options, order.assignment));
}

}  // namespace elastic::launch
