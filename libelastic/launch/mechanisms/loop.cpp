#include "launch/mechanisms/loop.h"

#include <algorithm>

#include "driver/api.h"
#include "launch/gate/submission.h"
#include "launch/mechanisms/constants.h"
#include "launch/mechanisms/crowding.h"
#include "launch/mechanisms/rewriting.h"
#include "measure/occupancy.h"

namespace elastic::launch {
namespace {

/// A ticket's blocks run one after another, so a few heavy ones in it can hold up the whole launch. It has only as many
/// as make up for its claim.
std::uint32_t most_units_per_ticket(const Order& order, std::uint32_t occupancy, std::uint32_t blocks_per_unit) {
  constexpr double kUsualNanoseconds = 12'000;
  const double nanoseconds = (order.assignment.slices == plan::kLongSlices ? 4 : 1) * kUsualNanoseconds;
  const double unit = order.kernel.nanoseconds_per_block.load(std::memory_order_relaxed) *
                      static_cast<double>(order.gpu().sms * occupancy * blocks_per_unit);
  const double most = device::Workers().max_ticket;
  return static_cast<std::uint32_t>(unit == 0 ? most : std::clamp(nanoseconds / unit, 1.0, most));
}

LoopFit fit_form(const Order& order, const registry::Form& form) {
  const registry::Shape& logical = order.call.shape;
  const std::uint32_t wanted = order.block_threads != 0 ? order.block_threads : rewrite::kResizedThreads;
  const std::uint32_t resized = form.variant.resized_blocks ? wanted : 0;
  registry::Shape physical{.block = resized != 0 ? device::Extent{resized} : logical.block,
                           .dynamic_shared_bytes = order.kernel.loop_shared_bytes(logical)};
  const measure::Demand demand{physical.threads(), physical.dynamic_shared_bytes, order.conditions.carveout_percent};
  if (physical.threads() > form.footprint.max_threads) return {Reason::launch_shape};
  const measure::Occupancy of_form = measure::occupancy_of(order.gpu(), form.footprint, demand);
  if (const Reason refusal = refusal_of_occupancy(order, of_form); refusal != Reason::none) return {refusal};
  const std::uint32_t occupancy = of_form.blocks_per_sm;

  const std::uint32_t unit = device::blocks_per_unit(logical.block, resized);
  const std::uint64_t units = (std::min(logical.grid.size(), device::kMaxWindow) + unit - 1) / unit;
  const std::uint32_t seats = order.workers != 0 ? order.workers : order.seats(occupancy);
  if (!order.fixed && units <= seats) return {Reason::small_grid};
  const bool is_exact = order.assignment.exact || order.is_below_one_seat(occupancy);
  const std::uint32_t launched = is_exact ? seats : order.gpu().sms * occupancy;
  // Only a grid that fills the GPU is sure to reach the SMs of a range.
  physical.grid.x = order.has_range() ? launched : static_cast<std::uint32_t>(std::min<std::uint64_t>(launched, units));
  return {.form = &form,
          .workers = {.shares = order.workspace().table(order.table),
                      .launched = physical.grid.x,
                      .expected = seats,
                      .occupancy = occupancy,
                      .dynamic_shared_bytes = logical.dynamic_shared_bytes,
                      .block = logical.block,
                      .resized_threads = resized,
                      .max_ticket = most_units_per_ticket(order, occupancy, unit),
                      .alone_on_sm = seats <= order.gpu().sms},
          .physical = physical};
}

/// Keeps what helpers need to join it. Empty if it cannot, and nothing was queued.
std::optional<CUresult> submit_for_helpers(const Order& order, LoopFit fit, Submission& submission,
                                           const registry::Stream& stream) {
  const device::Extent grid = order.call.shape.grid;
  if (!order.probe || !order.is_long() || grid.size() > device::kMaxWindow) return std::nullopt;
  Regrowth& regrowth = order.workspace().regrowth(*order.probe);
  Regrowth::Entry entry = regrowth.begin(order.call, order.kernel, *fit.form);
  if (entry.empty()) return std::nullopt;
  fit.workers.serial = order.workspace().next_serial();
  Regrowth::Launch& launch = entry.front();
  launch.physical = fit.physical;
  submission.inherit_from(stream);
  launch.attributes = submission.attributes();
  launch.record = device::loop_record({grid, 0, static_cast<std::uint32_t>(grid.size())}, fit.workers);
  const CUresult status = submission.submit(launch.record, fit.physical, order.call.stream);
  if (status == CUDA_SUCCESS) launch.workers = fit.workers.launched;
  regrowth.end(std::move(entry), order.call.stream);
  return status;
}

}  // namespace

LoopFit fit_loop(const Order& order, bool with_copied_constants) {
  const registry::Forms& forms = *order.kernel.forms();
  if (order.conditions.in_clusters()) return {Reason::clusters};
  if (!forms.eligibility.loops_with(order.call.shape.block)) return {Reason::divergent_exit};
  if (forms.eligibility.needs_copied_constants && !with_copied_constants) return {Reason::needs_copied_constants};
  // With copied constants there is one form more, and it is the first.
  const bool second = order.assignment.second_form && forms.with_copied_constants() == nullptr;
  LoopFit fit{Reason::launch_shape};
  // A form with other registers may not take this block.
  for (const registry::Form* form : {order.assignment.resized ? forms.resized() : nullptr,
                                     with_copied_constants ? forms.with_copied_constants() : nullptr,
                                     forms.find(Mode::loop, second), forms.find(Mode::loop, !second)}) {
    if (form != nullptr && form->variant.mode == Mode::loop && fit.refusal != Reason::none &&
        fit.refusal != Reason::small_grid)
      fit = fit_form(order, *form);
  }
  return fit;
}

Outcome launch_loop(const Order& order, registry::Stream& stream) {
  const registry::Forms& forms = *order.kernel.forms();
  const bool copies = order.may_copy_constants && forms.with_copied_constants() != nullptr &&
                      (!order.assignment.second_form || forms.eligibility.needs_copied_constants) &&
                      owns_constants(order.kernel, stream);
  LoopFit fit = fit_loop(order, copies);
  if (fit.refusal != Reason::none) return Outcome::declined(fit.refusal);
  const std::optional<CUdeviceptr> job = order.workspace().job_of(stream);
  if (!job) return Outcome::declined(Reason::no_memory);
  fit.workers.job = *job;

  Submission submission(order.call, order.conditions, *fit.form, stream.argument_pointers);
  if (!submission.has_arguments()) return Outcome::declined(Reason::launch_arguments);
  if (!copy_constants(*fit.form, order.call.stream)) return Outcome::declined(Reason::constants_not_copied);
  if (order.assignment.urgent) submission.set_priority(order.workspace().highest_priority());
  if (const std::optional<CUresult> status = submit_for_helpers(order, fit, submission, stream))
    return *status == CUDA_SUCCESS ? Outcome{Mode::loop} : Outcome::declined(Reason::launch_refused);
  const device::Extent grid = order.call.shape.grid;
  for (std::uint64_t first = 0; first < grid.size(); first += device::kMaxWindow) {
    const auto count = static_cast<std::uint32_t>(std::min(grid.size() - first, device::kMaxWindow));
    const CUresult status =
        submission.submit(device::loop_record({grid, first, count}, fit.workers), fit.physical, order.call.stream);
    if (status == CUDA_SUCCESS) continue;
    return first == 0 ? Outcome::declined(Reason::launch_refused, status)
                      : Outcome{.mode = Mode::loop, .status = status};
  }
  return {Mode::loop};
}

const Mechanism& mechanisms::loop() {
  static constexpr Rewriting kMechanism(Mode::loop);
  return kMechanism;
}

}  // namespace elastic::launch
