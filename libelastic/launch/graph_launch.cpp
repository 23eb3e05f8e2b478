// The launch path of a graph, on the program's thread.

#include <algorithm>
#include <span>

#include "launch/graph_executable.h"
#include "launch/graphs.h"
#include "measure/probe.h"
#include "support/log.h"

namespace elastic::launch {
namespace {

/// The planner knows a graph by this many of its largest launches.
constexpr std::size_t kMostNotes = 8;

/// The program's own executable runs, even if it could not be ordered after ours: nothing better is left.
CUresult launch_original(Executable& executable, CUstream handle, const registry::Stream* stream, Native native,
                         bool mark) {
  executable.shadow.queue_behind_last(false, handle, stream);
  const CUresult status = native();
  if (status == CUDA_SUCCESS) executable.shadow.note_launch(false, handle, stream, mark);
  return status;
}

void give_up(Executable& executable) {
  log::debug("a graph runs native: the driver refused its shadow");
  executable.abandon(Reason::graph_refused);
}

bool launch_shadow(Executable& executable, CUstream handle, const registry::Stream& stream) {
  if (executable.shadow.launch(handle) != CUDA_SUCCESS) return false;
  executable.shadow.note_launch(true, handle, &stream, true);
  return true;
}

void count_native(std::span<const Launches> census, Reason reason) {
  for (const Launches& launches : census) {
    count_launches(*launches.kernel, launches.shape, Outcome::declined(reason), launches.count);
  }
}

void count_shadow(std::span<const Launches> census) {
  for (const Launches& launches : census) {
    const Outcome outcome{launches.reason == Reason::none ? Mode::loop : Mode::native, launches.reason};
    count_launches(*launches.kernel, launches.shape, outcome, launches.count);
  }
}

void leave_notes(std::span<const Launches> census, const plan::Allotment& allotment, measure::Probe& probe,
                 CUstream handle) {
  const std::size_t count = std::min(census.size(), kMostNotes);
  for (std::size_t i = 0; i < count; ++i)
    probe.add({census[i].kernel, census[i].shape, allotment}, handle, i + 1 == count);
}

}  // namespace

CUresult Graphs::launch(CUgraphExec handle, CUstream stream_handle, Native native) {
  const std::shared_ptr<Executable> executable = find(handle);
  if (executable && options_.policy == Policy::fixed) prepare_now(*executable, stream_handle);
  const Gate::Passage passage(gate_);
  if (!executable) return native();
  const registry::Parties parties = registry_.look_up(stream_handle, nullptr);
  if (parties.capturing) return native();

  const std::lock_guard lock(executable->mutex);
  const std::vector<Launches>& census = executable->census();
  registry::Stream* stream = parties.stream;
  if (stream != nullptr && !stream->is_green && stream->context == executable->context() && !census.empty()) {
    dispatcher_.note_activity(*stream);
    return launch_in_order(*executable, stream_handle, *stream, native);
  }
  const CUresult status = launch_original(*executable, stream_handle, stream, native, false);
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
    if (stream == nullptr || stream->is_green || executable.blueprint() == nullptr) return;
    for (const Launches& launches : executable.census()) {
      if (!launches.kernel->module || launches.kernel->forms() != nullptr) continue;
      preparer_.request({launches.kernel, launches.shape});
      must_wait = true;
    }
  }
  if (must_wait) preparer_.wait();
}

std::optional<Layout> Graphs::choose_layout(Executable& executable, const plan::Allotment& allotment,
                                            const measure::Probe* probe) {
  if (executable.blueprint() == nullptr) return std::nullopt;
  if (options_.policy == Policy::fixed) {
    return Layout{.lanes = {Lane{allotment}},
                  .fixed = true,
                  .workers = options_.workers,
                  .block_threads = options_.block_threads};
  }
  if (probe != nullptr && allotment.elastic) return Layout{.lanes = {Lane{allotment, probe->index()}}};
  if (!executable.tuner) executable.tuner.emplace(executable.context(), options_.policy, preparer_, for_trials_);
  return probe != nullptr ? executable.tuner->best() : executable.tuner->next(*executable.blueprint());
}

CUresult Graphs::launch_in_order(Executable& executable, CUstream handle, registry::Stream& stream, Native native) {
  const std::lock_guard lock(stream.order);
  measure::Probe* probe = stream.probe.load();
  plan::Allotment allotment = dispatcher_.allotment_of(stream, probe);
  Shadow& shadow = executable.shadow;

  const std::optional<Layout> layout = choose_layout(executable, allotment, probe);
  const bool fits = layout && shadow.fit(*executable.blueprint(), *layout);
  if (layout && !fits) give_up(executable);
  // The original's launches have no events. If the last was on another stream, one more runs, and gets one.
  const bool is_put_off = fits && shadow.has_loops() && !shadow.queue_behind_last(true, handle, &stream);
  if (is_put_off) allotment = {};

  Stopwatch* stopwatch = probe == nullptr && executable.tuner && !is_put_off ? executable.tuner->stopwatch() : nullptr;
  const bool is_timed = stopwatch != nullptr && stopwatch->begin_lap(handle);
  const bool wants_shadow = fits && shadow.has_loops() && !is_put_off;
  const bool ran_shadow = wants_shadow && launch_shadow(executable, handle, stream);
  const CUresult status = ran_shadow ? CUDA_SUCCESS : launch_original(executable, handle, &stream, native, fits);
  if (status != CUDA_SUCCESS) return status;
  if (is_timed) stopwatch->end_lap(handle);
  if (wants_shadow && !ran_shadow) give_up(executable);

  if (probe != nullptr) leave_notes(executable.census(), allotment, *probe, handle);
  if (executable.blueprint() == nullptr) {
    count_native(executable.census(), executable.refusal());
  } else if (fits && !is_put_off) {
    count_shadow(shadow.census());
  } else {
    count_native(executable.census(), probe == nullptr ? Reason::alone : Reason::measured_best);
  }
  return status;
}

}  // namespace elastic::launch
