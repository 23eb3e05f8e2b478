#include "launch/explicit/requests.h"

#include <algorithm>
#include <optional>
#include <thread>

#include "launch/gate/place.h"
#include "measure/occupancy.h"

namespace elastic::launch {
namespace {

using registry::Clock;

/// Paces the attempts at something that needs a GPU at rest, which a kernel that never ends would deny for good.
class Patience {
 public:
  bool waits_again() {
    constexpr std::chrono::seconds kLongest{10};
    if (!deadline_) deadline_ = Clock::now() + kLongest;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    return Clock::now() < *deadline_;
  }

 private:
  std::optional<Clock::time_point> deadline_;
};

/// With a record that has no job, a kernel of elastic/blocks.cuh strides over its logical grid; with an empty record
/// each block is its own.
CUresult launch_without_job(const Wanted& wanted, device::LaunchRecord record = {}, std::uint32_t workers = 0) {
  Call call = wanted.call;
  const std::uint32_t count = wanted.kernel.own_loops_parameters;
  std::array<void*, kMostOwnLoopParameters> pointers;
  if (count != 0) {
    std::copy_n(call.parameters, count - 1, pointers.begin());
    pointers[count - 1] = &record;
    call.parameters = pointers.data();
  }
  if (workers != 0) call.shape.grid = {workers};
  return launch_kernel(call);
}

/// A graph may be instantiated and replayed any number of times at once, so its launches can have no job.
Outcome capture(const Wanted& wanted, const Conditions& conditions) {
  const registry::Shape& shape = wanted.call.shape;
  if (!wanted.size.is_given()) return {.status = launch_without_job(wanted)};
  if (wanted.kernel.own_loops_parameters == 0 || wanted.size.sms != 0 || shape.grid.size() > device::kMaxWindow)
    return Outcome::declined(Reason::captured);
  const Order order = order_of(wanted.size, wanted.call, conditions, wanted.kernel);
  const measure::Demand demand{shape.threads(), shape.dynamic_shared_bytes, conditions.carveout_percent};
  const std::uint32_t occupancy = measure::occupancy_of(order.gpu(), wanted.kernel.footprint, demand).blocks_per_sm;
  const auto count = static_cast<std::uint32_t>(shape.grid.size());
  const std::uint32_t workers = std::min(order.workers != 0 ? order.workers : order.seats(occupancy), count);
  return {.mode = Mode::loop,
          .status = launch_without_job(wanted, device::slice_record({shape.grid, 0, count}), workers)};
}

}  // namespace

Reason Requests::prepare(const Wanted& wanted) {
  registry::Kernel& kernel = wanted.kernel;
  if (kernel.forms() == nullptr) {
    const Conditions conditions = conditions_of(wanted.call, kernel);
    if (conditions.refusal != Reason::none) return conditions.refusal;
    // Nothing is loaded until the capture ends, and this thread is the one to end it.
    if (registry_.is_capturing(wanted.call.stream)) return Reason::captured;
    preparer_.request({kernel.shared_from_this(), wanted.call.shape, conditions.in_clusters(), true});
    Patience patience;
    do {
      if (!preparer_.insist()) return Reason::exiting;
    } while (kernel.forms() == nullptr && patience.waits_again());
  }
  if (kernel.forms() == nullptr) return Reason::not_ready;
  return kernel.forms()->all.empty() ? kernel.forms()->failure : Reason::none;
}

Outcome Requests::launch(const Wanted& wanted, Resizable* resizable) {
  if (resizable == nullptr && !wanted.size.is_given() && wanted.kernel.own_loops_parameters == 0) {
    const auto native = [&] { return launch_kernel(wanted.call); };
    return {.status = dispatcher_.launch(wanted.call, Native(native))};
  }
  for (Patience patience;;) {
    const Outcome outcome = attempt(wanted, resizable);
    if (outcome.reason == Reason::not_ready) {
      if (const Reason failure = prepare(wanted); failure != Reason::none) return Outcome::declined(failure);
      continue;
    }
    if (outcome.reason != Reason::no_memory && outcome.reason != Reason::shared_stream) return outcome;
    if (!patience.waits_again()) return outcome;
    if (outcome.reason != Reason::no_memory) continue;
    preparer_.request_new_round(wanted.kernel.context);
    preparer_.insist();
  }
}

Outcome Requests::attempt(const Wanted& wanted, Resizable* resizable) {
  const Call& call = wanted.call;
  const Gate::Passage passage(gate_);
  StreamLocks::Hold hold(gate_.stream_locks(), call.stream);
  const registry::Parties parties = registry_.look_up(call.stream, nullptr);
  if (parties.capturing) {
    const Conditions conditions = conditions_of(call, wanted.kernel);
    if (resizable != nullptr) return Outcome::declined(Reason::captured);
    return conditions.refusal == Reason::none ? capture(wanted, conditions) : Outcome::declined(conditions.refusal);
  }
  if (parties.stream == nullptr) return Outcome::declined(Reason::launch_shape, CUDA_ERROR_INVALID_HANDLE);
  registry::Stream& stream = *parties.stream;
  const Size size = wanted.size.is_given() ? wanted.size : Size{stream.goals.share};
  if (size.is_given() || resizable != nullptr) return launch_sized(wanted, size, stream, hold, resizable);
  if (dispatcher_.rewrites_all_of(stream) && wanted.kernel.forms() == nullptr)
    return Outcome::declined(Reason::not_ready);
  const auto native = [&] { return launch_without_job(wanted); };
  return {.status = dispatcher_.launch(call, stream, wanted.kernel, hold, Native(native))};
}

Outcome Requests::launch_sized(const Wanted& wanted, Size size, registry::Stream& stream, StreamLocks::Hold& hold,
                               Resizable* resizable) {
  const Call& call = wanted.call;
  if (stream.is_green) return Outcome::declined(Reason::green_context);
  const registry::Forms* forms = wanted.kernel.forms();
  if (forms == nullptr || forms->all.empty()) return Outcome::declined(Reason::not_ready);
  const Conditions conditions = conditions_of(call, wanted.kernel);
  if (conditions.refusal != Reason::none) return Outcome::declined(conditions.refusal);

  dispatcher_.clear_the_way(*stream.context, call.stream);
  dispatcher_.note_activity(stream, call.shape);
  LapTimer timer = dispatcher_.timer_for(call, stream, wanted.kernel);
  const Place place(stream, call.stream);
  Order order = order_of(size, call, conditions, wanted.kernel);
  const Outcome outcome =
      resizable != nullptr ? resizable->launch(order, stream) : dispatcher_.launch_sized(order, stream, hold);
  if (outcome.mode == Mode::native) return outcome;
  timer.launched(outcome.mode);
  place.note(wanted.kernel, call.shape, dispatcher_.assignment_of(stream, place.probe()), true);
  count_launches(wanted.kernel, call.shape, outcome);
  return outcome;
}

}  // namespace elastic::launch
