// The launch path of a graph, on the program's thread.

#include <algorithm>
#include <atomic>
#include <span>

#include "driver/graph_api.h"
#include "launch/gate/turn.h"
#include "launch/graphs/executable.h"
#include "launch/graphs/graphs.h"
#include "launch/mechanisms/crowding.h"
#include "launch/mechanisms/priority.h"
#include "measure/probe.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

/// The planner knows a graph by this many of its largest launches.
constexpr std::size_t kMostNotes = 8;
/// Many graphs are replayed only once or twice.
constexpr std::uint64_t kReplaysBeforePlanning = 5;

constinit std::atomic<bool> has_unseen_changes{false};

enum class Choice : std::uint8_t {
  original,
  nothing_changes,
  /// The original's launches have no events. If the last was on another stream, one more runs, and gets one.
  put_off,
  rewritten_graph,
};

void give_up(Executable& executable) {
  log::debug("a graph runs native: the driver refused its rewritten form");
  const driver::RelaxedCapture relaxed;
  executable.abandon(Reason::graph_refused);
}

Choice prepare_replay(Executable& executable, const Layout& layout, CUstream handle, const registry::Stream& stream) {
  RewrittenGraph& rewritten_graph = executable.rewritten_graph;
  if (!rewritten_graph.fit(*executable.graph_copy(), layout)) {
    give_up(executable);
    return Choice::original;
  }
  if (!rewritten_graph.exists()) return Choice::nothing_changes;
  return rewritten_graph.queue_behind_last(true, handle, &stream) == CUDA_SUCCESS ? Choice::rewritten_graph
                                                                                  : Choice::put_off;
}

CUresult take(Choice choice, Executable& executable, CUstream handle, const registry::Stream* stream, Native native) {
  RewrittenGraph& rewritten_graph = executable.rewritten_graph;
  if (choice == Choice::rewritten_graph && rewritten_graph.launch(handle) == CUDA_SUCCESS) {
    rewritten_graph.note_launch(true, handle, stream, true);
    return CUDA_SUCCESS;
  }
  // An error is better than a replay that overtakes the last.
  CUresult status = rewritten_graph.queue_behind_last(false, handle, stream);
  if (status == CUDA_SUCCESS) status = native();
  if (status != CUDA_SUCCESS) return status;
  rewritten_graph.note_launch(false, handle, stream, choice == Choice::put_off);
  if (choice == Choice::rewritten_graph) give_up(executable);
  return status;
}

void count_native(std::span<const Launches> census, Reason reason) {
  for (const Launches& launches : census) {
    count_launches(*launches.kernel, launches.shape, Outcome::declined(reason), launches.count);
  }
}

void count(Choice choice, Executable& executable, Reason why_original) {
  if (executable.graph_copy() == nullptr) return count_native(executable.census(), executable.refusal());
  if (choice == Choice::put_off) return count_native(executable.census(), Reason::not_ready);
  if (choice == Choice::original) {
    const bool was_tuned = executable.learnt.shares && executable.learnt.shares->was_planned;
    return count_native(executable.census(),
                        was_tuned || why_original == Reason::none ? Reason::measured_best : why_original);
  }
  const Mode mode = executable.rewritten_graph.mode();
  for (const Launches& launches : executable.rewritten_graph.census()) {
    const Outcome outcome{launches.reason == Reason::none ? mode : Mode::native, launches.reason};
    count_launches(*launches.kernel, launches.shape, outcome, launches.count);
  }
}

bool may_have_waiting_kernel(Executable& executable) {
  return executable.has_uncounted_nodes ||
         std::ranges::any_of(executable.census(), [](const Launches& launches) { return launches.kernel->may_wait(); });
}

void leave_notes(std::span<const Launches> census, const plan::Assignment& assignment, const Turn& turn,
                 measure::Probe& probe, CUstream handle) {
  const std::size_t count = std::min(census.size(), kMostNotes);
  for (std::size_t i = 0; i < count; ++i)
    probe.add({census[i].kernel, census[i].shape, assignment, turn.is_taken(), false, census[i].count}, handle,
              i + 1 == count);
}

void add_checkpoints(Executable& executable, const Checkpoints& checkpoints, std::optional<Layout>& layout) {
  plan::Duration& time = executable.learnt.time;
  if (time == plan::Duration()) time = plan::Duration(executable.sampling->microseconds_per_block.load());
  if (time < plan::kWorthDividing || executable.graph_copy() == nullptr || has_unseen_changes) return;
  if (!layout) layout.emplace();
  layout->checkpoints = {checkpoints, static_cast<std::size_t>(time / plan::kBetweenCheckpoints)};
}

}  // namespace

void Graphs::distrust_all() { has_unseen_changes = true; }

CUresult Graphs::launch(CUgraphExec handle, CUstream stream_handle, Native native) {
  const std::shared_ptr<Executable> executable = find(handle);
  if (executable && options_.policy == Policy::fixed) prepare_now(*executable, stream_handle);
  QueueLimit queue_limit = dispatcher_.queue_limit();
  const Gate::Passage passage(gate_);
  const StreamLocks::Hold hold(gate_.stream_locks(), stream_handle);
  std::unique_lock<std::mutex> lock;
  if (executable) lock = std::unique_lock(executable->mutex);
  if (!executable || executable->may_wait || has_unseen_changes) {
    registry_.waiting_work().note_waiting_call();
  } else if (registry_.waiting_work().waiting_kernels != 0 && may_have_waiting_kernel(*executable)) {
    registry_.waiting_work().note_submission();
  }
  const registry::Parties parties = registry_.look_up(stream_handle, nullptr);
  if (parties.stream != nullptr) dispatcher_.clear_the_way(*parties.stream->context, stream_handle);
  if (parties.stream != nullptr && parties.stream->goals.has_share() && parties.stream->goals.share < 1)
    StreamShares::note_miss(*parties.stream, Reason::graph_share, "a launch");
  if (!executable || parties.capturing) return native();

  const std::vector<Launches>& census = executable->census();
  if (std::exchange(executable->has_new_census, false)) {
    for (const Launches& launches : census) {
      // Any of a graph's kernels may run together.
      const auto queue = reinterpret_cast<std::uintptr_t>(&launches);
      if (!launches.kernel->is_harmless())
        note_leftovers(registry_, *launches.kernel, launches.shape, queue, stream_handle);
    }
  }
  registry::Stream* stream = parties.stream;
  if (stream != nullptr && !stream->is_green && stream->context == executable->context() && !census.empty()) {
    const registry::Shape& widest =
        std::ranges::max_element(census, {}, [](const Launches& each) { return each.shape.grid.size(); })->shape;
    dispatcher_.note_activity(*stream, widest);
    queue_limit.attach(*stream, widest);
    std::uint32_t kernels = 0;
    for (const Launches& launches : census) kernels += launches.count;
    const Checkpoints checkpoints = dispatcher_.latency().note_graph(*stream, stream_handle, kernels,
                                                                     executable->sampling->microseconds_per_block != 0);
    LapTimer timer(dispatcher_.on_stopwatch(*stream), *stream, stream_handle, {executable->sampling});
    const CUresult status = launch_in_order(*executable, stream_handle, *stream, checkpoints, native);
    if (kernels >= 2) dispatcher_.latency().note_end(*stream, stream_handle);
    const RewrittenGraph& rewritten = executable->rewritten_graph;
    if (status == CUDA_SUCCESS) timer.launched(rewritten.ran_last() ? rewritten.mode() : Mode::native);
    return status;
  }
  const CUresult status = take(Choice::original, *executable, stream_handle, stream, native);
  if (status == CUDA_SUCCESS)
    count_native(census, stream != nullptr && stream->is_green ? Reason::green_context : Reason::alone);
  return status;
}

void Graphs::prepare_now(Executable& executable, CUstream handle) {
  bool must_wait = false;
  {
    const Gate::Passage passage(gate_);
    const registry::Stream* stream = registry_.look_up(handle, nullptr).stream;
    const std::lock_guard lock(executable.mutex);
    if (stream == nullptr || stream->is_green || executable.graph_copy() == nullptr) return;
    const bool confines = options_.mode == Mode::partition;
    must_wait = confines && dispatcher_.request_fixed_partition(stream->context);
    for (const Launches& launches : executable.census()) {
      if (confines || !launches.kernel->module || launches.kernel->forms() != nullptr) continue;
      preparer_.request({launches.kernel, launches.shape});
      must_wait = true;
    }
  }
  if (must_wait) preparer_.wait();
}

std::optional<Layout> Graphs::choose_layout(Executable& executable, const registry::Stream& stream,
                                            const plan::Assignment& assignment, const measure::Probe* probe,
                                            const Admission& admission) {
  if (executable.graph_copy() == nullptr || has_unseen_changes) return std::nullopt;
  if (admission) return Layout{.partition = admission.context(), .largest_cluster = admission.largest_cluster()};
  if (admission.refusal() != Reason::measured_best) return std::nullopt;
  if (assignment.mechanism == Mode::priority) {
    // Nodes that are not raised would lose the stream's own priority.
    if (stream.priority != 0 || !may_raise(*stream.context)) return std::nullopt;
    return Layout{.priority = stream.raised_priority()};
  }
  if (options_.policy == Policy::fixed) {
    return Layout{.lanes = {Lane{assignment}},
                  .fixed = true,
                  .workers = options_.workers,
                  .block_threads = options_.block_threads};
  }
  if (probe != nullptr && assignment.is_elastic()) return Layout{.lanes = {Lane{assignment, probe->index()}}};
  auto& [replays, shares, time] = executable.learnt;
  if (probe == nullptr && ++replays == kReplaysBeforePlanning && executable.graph_copy()->branches().count >= 2)
    shares = std::make_shared<BranchShares>(executable.context(), *executable.graph_copy());
  if (!shares) return std::nullopt;
  if (probe == nullptr && !shares->is_followed.exchange(true)) on_branches_(shares);
  return shares->next(probe == nullptr);
}

CUresult Graphs::launch_in_order(Executable& executable, CUstream handle, registry::Stream& stream,
                                 const Checkpoints& checkpoints, Native native) {
  const std::lock_guard lock(stream.order);
  measure::Probe* probe = stream.probe.load();
  plan::Assignment assignment = dispatcher_.assignment_of(stream, probe);
  const Turn turn(stream, probe, handle);
  Admission admission =
      assignment.is_confined() ? admit(stream, probe, assignment, preparer_) : Admission(Reason::measured_best);
  const bool must_yield = stream.is_outranked() && !assignment.is_elastic();
  std::optional<Layout> layout =
      must_yield ? std::nullopt : choose_layout(executable, stream, assignment, probe, admission);
  const bool is_crowded = layout && layout->mode() == Mode::loop && stream.context->leftovers.crowd_any();
  if (is_crowded) layout.reset();
  // Once one node has a priority of its own, the others no longer have the stream's.
  if (layout && stream.priority != 0) {
    for (Lane& lane : layout->lanes) lane.assignment.urgent = false;
  }
  if (checkpoints) add_checkpoints(executable, checkpoints, layout);
  // The planner sees only the GPU's time, so what its layouts cost the host is charged here.
  const bool is_charged =
      layout && !layout->is_of_stream() && for_clones_.at(registry::coarse_now().time_since_epoch()).allows();
  const registry::Clock::time_point start = is_charged ? registry::Clock::now() : registry::Clock::time_point{};
  const Choice choice = layout ? prepare_replay(executable, *layout, handle, stream) : Choice::original;
  if (is_charged) for_clones_.add(start - registry::Clock::now());

  const bool is_timed = probe == nullptr && !must_yield && !is_crowded && choice != Choice::put_off &&
                        executable.learnt.shares && executable.learnt.shares->begin_lap(stream, handle);
  if (probe != nullptr) {
    probe->spares_queue = !registry_.waiting_work().nothing_waits();
    probe->announce(handle);
  }
  const CUresult status = take(choice, executable, handle, &stream, native);
  if (status != CUDA_SUCCESS) return status;
  if (admission && choice == Choice::rewritten_graph) admission.ends_in(handle);
  if (is_timed && executable.learnt.shares) executable.learnt.shares->end_lap(handle);

  if (probe != nullptr)
    leave_notes(executable.census(), choice == Choice::put_off ? plan::Assignment{} : assignment, turn, *probe, handle);
  const Reason why_original = probe != nullptr ? admission.refusal() : Reason::alone;
  count(choice, executable, is_crowded ? Reason::needs_more_room : why_original);
  return status;
}

}  // namespace elastic::launch
