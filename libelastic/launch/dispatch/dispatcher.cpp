#include "launch/dispatch/dispatcher.h"

#include <thread>

#include "launch/gate/place.h"
#include "launch/gate/turn.h"
#include "launch/mechanisms/crowding.h"
#include "launch/mechanisms/partition.h"
#include "launch/mechanisms/rewriting.h"
#include "launch/mechanisms/slice.h"
#include "measure/occupancy.h"
#include "measure/probe.h"
#include "plan/group.h"
#include "registry/ranges.h"

namespace elastic::launch {
namespace {

using registry::Kernel;
using registry::Stream;

constexpr auto kRelaxed = std::memory_order_relaxed;

CUresult counted(Kernel& kernel, const Call& call, const Outcome& outcome) {
  if (outcome.status == CUDA_SUCCESS) count_launches(kernel, call.shape, outcome);
  return outcome.status;
}

/// A launch may ask for a lower priority than its stream has.
bool is_outranked_by_its_own(const Call& call, const Stream& stream) {
  const std::optional<int> priority = call.own_priority();
  return priority && std::min(*priority, 0) > stream.context->highest_priority.load(kRelaxed);
}

/// A resting planner is woken by work that it has not seen.
void note_size_of_grid(Stream& stream, Kernel& kernel, const registry::Shape& shape) {
  if (!shape.is_wide_for(stream.context->gpu) || shape.grid.size() <= 2 * kernel.known_blocks.load(kRelaxed)) return;
  kernel.known_blocks.store(shape.grid.size(), kRelaxed);
  stream.has_new_kernel.store(true, kRelaxed);
}

device::Share fixed_partition(const Options& options, const driver::Gpu& gpu) {
  const std::uint32_t sms = options.workers == 0 ? gpu.sms / 2 : std::min(options.workers, gpu.sms);
  return {0, static_cast<std::uint16_t>(std::max(1U, sms / plan::kPartitionStep) * plan::kPartitionStep),
          device::kWholeSm};
}

}  // namespace

void count_launches(Kernel& kernel, const registry::Shape& shape, const Outcome& outcome,
                    std::uint32_t count) noexcept {
  if (!kernel.tally->is_reported) return;
  if (outcome.mode == Mode::native) {
    kernel.tally->count_native(outcome.reason, count);
  } else {
    kernel.tally->count(outcome.mode, count);
  }
  if (kernel.module && !kernel.profiled.load(kRelaxed) && !kernel.profiled.exchange(true)) {
    measure::record_occupancy(*kernel.tally, report::Source::attributes, kernel.context->gpu, kernel.footprint,
                              {shape.threads(), shape.dynamic_shared_bytes});
  }
}

Dispatcher::Dispatcher(const Options& options, registry::Registry& registry, Gate& gate, Preparer& preparer,
                       Latency& latency, OnCompany on_company, OnStopwatch on_stopwatch)
    : options_(options),
      registry_(registry),
      gate_(gate),
      preparer_(preparer),
      latency_(latency),
      on_company_(std::move(on_company)),
      on_stopwatch_(std::move(on_stopwatch)),
      times_all_(options.has_timeline()),
      has_range_rules_(std::ranges::any_of(options.rules, [](const Rule& rule) { return !rule.range.empty(); })),
      skips_repeats_(options.policy != Policy::fixed && options.report.empty() && !has_range_rules_),
      shares_(registry, gate, preparer) {}

CUresult Dispatcher::launch(const Call& call, Native native) {
  if (options_.policy == Policy::fixed) prepare_now(call);
  shares_.prepare(call);
  QueueLimit queue_limit = this->queue_limit();
  const Gate::Passage passage(gate_);
  StreamLocks::Hold hold(gate_.stream_locks(), call.stream);
  const registry::Repeats::Launch key{call.function, call.stream, call.shape};
  const bool may_repeat = skips_repeats_ && call.attributes.empty();
  if (const auto* repeat = may_repeat ? registry_.find_repeat(key) : nullptr;
      repeat != nullptr && repeat->stream->is_left_alone() && !repeat->kernel->may_wait()) {
    repeat->stream->count_launch();
    clear_the_way(*repeat->stream->context, call.stream);
    return native();
  }
  const registry::Parties parties = registry_.look_up(call.stream, call.function, call.caller);
  if (parties.kernel == nullptr) return native();
  parties.kernel->note_grid(call.shape.grid);
  if (std::atomic<bool>& has_large = parties.kernel->context->has_large_clusters;
      !has_large.load(kRelaxed) && call.cluster_blocks() > plan::kPartitionStep)
    has_large = true;
  if (parties.capturing) return counted(*parties.kernel, call, Outcome::declined(Reason::captured, native()));
  const CUresult status = launch(call, *parties.stream, *parties.kernel, hold, native);
  if (may_repeat && parties.stream->is_left_alone()) registry_.note_launch(key, parties);
  queue_limit.attach(*parties.stream, call.shape);
  return status;
}

CUresult Dispatcher::launch(const Call& call, Stream& stream, Kernel& kernel, StreamLocks::Hold& hold, Native native) {
  if (const std::optional<int> priority = call.own_priority()) registry_.note_priority(*stream.context, *priority);
  if (kernel.may_wait()) registry_.waiting_work().note_submission();
  if (!kernel.is_harmless() && options_.policy != Policy::off)
    note_leftovers(registry_, kernel, call.shape, stream.id, call.stream);
  clear_the_way(*stream.context, call.stream);
  note_activity(stream, call.shape);
  const Checkpoints checkpoints = latency_.note_kernel(stream, call.stream, kernel, call.shape);
  LapTimer timer = timer_for(call, stream, kernel);
  const bool has_share = stream.goals.has_share();
  if (!has_share && stream.has_own_size.load(kRelaxed)) note_size(stream, {});
  const bool is_followed = stream.probe.load(kRelaxed) != nullptr;
  if (is_followed) note_size_of_grid(stream, kernel, call.shape);
  Outcome outcome;
  if (has_share) {
    outcome = launch_within_share(call, stream, kernel, hold, native);
  } else if (checkpoints) {
    outcome = launch_in_order(call, stream, kernel, hold, native, checkpoints);
  } else if (is_followed && stream.is_resting.load(kRelaxed) && !(kernel.may_wait() && stream.context->has_board)) {
    // Other processes must hear of a waiting kernel for as long as it runs.
    outcome = Outcome::declined(Reason::measured_best, native());
  } else if (stream.is_scheduled() && (options_.policy == Policy::fixed || is_followed)) {
    outcome = launch_in_order(call, stream, kernel, hold, native);
  } else {
    outcome = Outcome::declined(reason_unwatched(stream), native());
  }
  if (outcome.status == CUDA_SUCCESS) timer.launched(outcome.mode);
  return counted(kernel, call, outcome);
}

void Dispatcher::note_size(Stream& stream, const plan::Assignment& assignment) {
  stream.has_own_size.store(!assignment.is_native(), kRelaxed);
  registry_.journal().note_share(stream, assignment);
}

Reason Dispatcher::reason_unwatched(const Stream& stream) const {
  if (options_.policy == Policy::off) return Reason::rule;
  if (!stream.is_scheduled()) return stream.is_green ? Reason::green_context : Reason::only_linked;
  if (stream.is_outranked()) return Reason::outranked;
  const registry::Context& context = *stream.context;
  return context.has_had_company.load(kRelaxed) && !context.has_had_wide_launch.load(kRelaxed) ? Reason::small_grid
                                                                                               : Reason::alone;
}

void Dispatcher::prepare_now(const Call& call) {
  {
    const Gate::Passage passage(gate_);
    const auto [stream, kernel, capturing] = registry_.look_up(call.stream, call.function, call.caller);
    if (capturing || kernel == nullptr || !stream->is_scheduled()) return;
    if (options_.mode == Mode::partition) {
      if (!request_fixed_partition(stream->context)) return;
    } else {
      if (preparer_.request_vetting() && kernel->forms() != nullptr) return;
      const Conditions conditions = conditions_of(call, *kernel);
      if (conditions.refusal != Reason::none) return;
      preparer_.request({kernel->shared_from_this(), call.shape, conditions.in_clusters()});
    }
  }
  preparer_.wait();
}

bool Dispatcher::request_fixed_partition(const std::shared_ptr<registry::Context>& context) {
  const plan::SmRange range{0, fixed_partition(options_, context->gpu).sms};
  return preparer_.request_partitions(context, {&range, 1}) == Preparer::Readiness::pending;
}

void Dispatcher::note_activity(Stream& stream, const registry::Shape& shape) {
  const registry::Clock::time_point now = registry::coarse_now();
  stream.last_launch.store(now, kRelaxed);
  stream.count_launch();
  // Until they are vetted, kernels count as waiting. Their launches then take longer, and few can be timed.
  registry::Context& context = *stream.context;
  if ((times_all_ && options_.policy != Policy::off) || context.watched.load(kRelaxed) ||
      context.has_had_company.load(kRelaxed))
    preparer_.request_vetting();
  if (!stream.is_scheduled()) return;
  if (has_range_rules_) stream.ranges.fetch_or(registry::Ranges::matching(options_.rules), kRelaxed);
  if (options_.policy == Policy::fixed || options_.policy == Policy::off) return;
  if (context.has_board && context.sought_processes_at.load(kRelaxed) != now && meets_other_process(context, now) &&
      !context.watched.exchange(true)) {
    if (options_.latency_class != LatencyClass::latency) context.holding = registry::Holding::for_processes;
    on_company_(stream.context);
  }
  if (context.watched.load(kRelaxed)) return stream.feeder.note_launch();
  if (shape.is_wide_for(context.gpu)) context.has_had_wide_launch.store(true, kRelaxed);
  if (context.last_stream.load(kRelaxed) != stream.id) {
    context.last_stream.store(stream.id, kRelaxed);
    if (now - context.last_launch.load(kRelaxed) < registry::kAloneAfter) {
      context.has_had_company.store(true, kRelaxed);
      if (context.has_had_wide_launch.load(kRelaxed) && !context.watched.exchange(true)) on_company_(stream.context);
    }
  }
  context.last_launch.store(now, kRelaxed);
}

plan::Assignment Dispatcher::assignment_of(const Stream& stream, const measure::Probe* probe) const {
  if (options_.policy == Policy::fixed) {
    plan::Assignment fixed{device::whole_gpu(stream.context->gpu.sms), options_.mode.value_or(Mode::loop)};
    if (fixed.is_confined()) fixed.share = fixed_partition(options_, stream.context->gpu);
    fixed.exact = fixed.is_elastic();
    return fixed;
  }
  plan::Assignment assignment = stream.assignment.load();
  if (stream.is_outranked() && !assignment.leaves_room) return {};
  // A launch deep in a queue may meet other company than today's, so it must be able to take the whole GPU.
  if (probe != nullptr && !probe->is_shallow()) assignment.exact = false;
  return assignment;
}

void Dispatcher::wait_for_held_back(registry::Context& context, CUstream stream) {
  // Most new kernels are harmless, and finding that out is quicker than the queues are.
  constexpr std::chrono::milliseconds kLongestVetting{2};
  const registry::WaitingWork& waiting_work = registry_.waiting_work();
  Workspace* workspace = context.is_furnished ? context.workspace.get() : nullptr;
  const auto has_own = [&] {
    if (!context.has_held_back) return false;
    return Turn::is_any_queued(context) ||
           (workspace != nullptr && (workspace->partitions().is_busy() || workspace->slice_ends().is_any_queued()));
  };
  if (!waiting_work.may_wait() && (has_own() || has_any_process_confined_work(context))) {
    // While the compiler is busy, only the first launch waits in vain.
    const auto start = registry::Clock::now();
    const bool is_worth_waiting = start - waited_in_vain_at_.load() > 50 * kLongestVetting;
    const auto deadline = is_worth_waiting ? start + kLongestVetting : start;
    while (!preparer_.request_vetting() && registry::Clock::now() < deadline)
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    if (waiting_work.nothing_waits()) return;
    if (is_worth_waiting) waited_in_vain_at_ = start;
  }
  if (context.has_board) outwait_confined_work(context);
  // Nothing is held back until the waiting has ended, so later launches need not look.
  if (const std::uint64_t finished = waiting_work.finished;
      waiting_work.may_wait() && context.has_held_back && !has_own()) {
    context.has_held_back = false;
    if (waiting_work.finished != finished) context.has_held_back = true;
  }
  if (!context.has_held_back) return;
  Turn::finish_before(context, stream);
  if (workspace == nullptr) return;
  workspace->partitions().finish_before(stream);
  workspace->slice_ends().finish_before(stream);
}

Outcome Dispatcher::launch_in_order(const Call& call, Stream& stream, Kernel& kernel, StreamLocks::Hold& hold,
                                    Native native, const Checkpoints& checkpoints) {
  const Place place(stream, call.stream);
  plan::Assignment assignment = assignment_of(stream, place.probe());
  const bool yields = options_.policy != Policy::fixed && !assignment.is_confined() && !assignment.leaves_room &&
                      is_outranked_by_its_own(call, stream);
  Outcome outcome = Outcome::declined(yields || stream.is_outranked() ? Reason::outranked : Reason::measured_best);
  const AssignedLaunch assigned{call, stream, kernel, hold, place, assignment};
  if (!yields && !assignment.is_native()) {
    outcome = mechanism_of(assignment.mechanism).launch(assigned, {options_, preparer_});
  } else if (const registry::Forms* forms = kernel.forms(); forms != nullptr && forms->all.empty()) {
    outcome.reason = forms->failure;
  }
  if (outcome.mode == Mode::native && checkpoints) {
    const Outcome sliced = launch_between_checkpoints(assigned, checkpoints, preparer_);
    if (sliced.mode != Mode::native) outcome = sliced;
  }
  if (outcome.mode == Mode::native) outcome.status = native();
  if (outcome.status == CUDA_SUCCESS) place.note(kernel, call.shape, assignment);
  return outcome;
}

Outcome Dispatcher::launch_within_share(const Call& call, Stream& stream, Kernel& kernel, StreamLocks::Hold& hold,
                                        Native native) {
  const Place place(stream, call.stream);
  Outcome outcome;
  switch (StreamShares::means_for(call, stream, kernel)) {
    case StreamShares::Means::none_needed: outcome.reason = Reason::small_grid; break;
    case StreamShares::Means::none_possible:
      outcome.reason = kernel.module ? kernel.forms()->failure : Reason::no_ptx;
      break;
    case StreamShares::Means::rewriting: {
      const Conditions conditions = conditions_of(call, kernel);
      Order order = order_of({stream.goals.share}, call, conditions, kernel);
      outcome = launch_sized(order, stream, hold);
      break;
    }
    case StreamShares::Means::partition: {
      plan::Assignment partition = stream.goals.partition;
      Admission admission = hold.close(stream.is_blocking) ? admit(stream, nullptr, partition, preparer_)
                                                           : Admission(StreamLocks::refusal());
      outcome = admission ? launch_confined(call, kernel, partition, admission, stream, std::nullopt)
                          : Outcome::declined(admission.refusal());
    }
  }
  if (outcome.mode == Mode::native) outcome.status = native();
  if (outcome.status != CUDA_SUCCESS) return outcome;
  if (outcome.mode == Mode::partition) note_size(stream, stream.goals.partition);
  if (outcome.mode == Mode::native && outcome.reason != Reason::small_grid)
    StreamShares::note_miss(stream, outcome.reason, kernel.name());
  place.note(kernel, call.shape, assignment_of(stream, place.probe()), true);
  return outcome;
}

Outcome Dispatcher::launch_sized(Order& order, Stream& stream, StreamLocks::Hold& hold) {
  if (order.kernel.forms() != nullptr && !find_table(order)) return Outcome::declined(Reason::too_many_shares);
  order.assignment.urgent = is_urgent(order, stream);
  const Outcome outcome = launch_rewritten(order, stream, hold, {options_, preparer_});
  if (outcome.mode != Mode::native && order.workers == 0) note_size(stream, order.assignment);
  return outcome;
}

}  // namespace elastic::launch
