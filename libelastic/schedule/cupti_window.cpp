#include "schedule/cupti_window.h"

#include <algorithm>

#include "measure/occupancy.h"
#include "measure/profile.h"
#include "support/log.h"

namespace elastic::schedule {
namespace {

using measure::Cost;
using measure::GpuTime;

constexpr std::size_t kMarksToRecord = 3;
constexpr std::size_t kStepsToRecord = 2;
constexpr std::chrono::milliseconds kLongestWindow{200};
constexpr double kMostVariation = 1.1;
constexpr GpuTime kLongestGap{20};

void apply_samples(measure::Costs& costs, const std::vector<measure::KernelRecord>& records,
                   const std::vector<measure::Sample>& samples) {
  for (const Cost* cost : measure::long_kernels(costs)) {
    const std::optional<report::Load> load = measure::load_of(cost->kernel->name(), records, samples);
    const std::lock_guard lock(cost->kernel->tally->mutex);
    if (load) cost->kernel->tally->load = load;
  }
}

}  // namespace

void apply_records(measure::Costs& costs, const std::vector<measure::KernelRecord>& records, bool with_times,
                   std::span<measure::Costs* const> streams) {
  for (Cost* cost : costs.ranked()) {
    registry::Kernel& kernel = *cost->kernel;
    const auto record = std::ranges::find_if(records, [&](const measure::KernelRecord& each) {
      return each.demand.threads == cost->shape.threads() && each.name == kernel.name();
    });
    if (record == records.end()) continue;
    measure::record_occupancy(*kernel.tally, report::Source::cupti, kernel.context->gpu, record->footprint,
                              record->demand);
    const GpuTime alone =
        measure::time_alone(records, kernel.name(), cost->shape.grid.size(), kernel.context->has_board);
    if (alone <= GpuTime(0)) continue;
    // Records name no stream, and a rival may give the kernel other work on the same grid. Costs blur grids.
    const bool is_shared = std::ranges::any_of(streams, [&](const measure::Costs* other) {
      return other != &costs && other->of({cost->kernel, cost->shape}).has_value();
    });
    // Attaching CUPTI holds the host up, which can spoil every turn of a timing. A sound one adds only a gap.
    if (!is_shared) cost->ceiling = std::min(cost->ceiling, kMostVariation * alone + kLongestGap);
    cost->alone = with_times ? alone : std::min(cost->alone, cost->ceiling);
  }
}

void CuptiWindow::add(std::size_t stream, const measure::Note& note) {
  if (!is_recording() || has_stale_notes_) return;
  ++recorded_[stream].launches;
  if (note.marked) ++recorded_[stream].marks;
}

void CuptiWindow::stop(bool with_times) {
  records_ = services_.profiler.stop();
  log::debug("CUPTI gave ", records_.size(), " records");
  for (measure::Costs* costs : streams_) apply_records(*costs, records_, with_times, streams_);
  state_ = services_.options.pm_sampling && has_records() ? State::sampling : State::over;
}

bool CuptiWindow::advance(registry::Clock::time_point now, bool with_times) {
  has_stale_notes_ = false;
  const auto is_enough = [](const Recorded& recorded, const measure::Costs* costs) {
    return recorded.marks >= kMarksToRecord && recorded.launches >= kStepsToRecord * costs->launches_per_step;
  };
  if (state_ == State::starting) {
    const Profiler::Start start = services_.profiler.start(context_, services_.options.pm_sampling);
    if (start != Profiler::Start::later) state_ = start == Profiler::Start::recording ? State::recording : State::over;
    has_stale_notes_ = true;
    ends_at_ = registry::Clock::now() + kLongestWindow;
  } else if (is_recording() && (now > ends_at_ || std::ranges::equal(recorded_, streams_, is_enough))) {
    stop(with_times);
  }
  if (const auto samples = state_ == State::sampling ? services_.profiler.samples() : std::nullopt) {
    log::debug("PM sampling gave ", samples->size(), " samples");
    for (measure::Costs* costs : streams_) apply_samples(*costs, records_, *samples);
    state_ = State::over;
  }
  return state_ == State::over;
}

}  // namespace elastic::schedule
