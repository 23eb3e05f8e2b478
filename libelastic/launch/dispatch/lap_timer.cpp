#include "launch/dispatch/lap_timer.h"

#include <algorithm>

namespace elastic::launch {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;

constexpr float kMicrosecondsPerLap = 1000;
constexpr float kShortestLaunch = 2;
// A kernel's first launches are queued before any has been timed.
constexpr std::uint32_t kFirstLaps = 8;

/// Without the cost of an atomic change.
template <class T>
T replace(std::atomic<T>& word, T value) {
  const T before = word.load(kRelaxed);
  word.store(value, kRelaxed);
  return before;
}

template <class T>
void add(std::atomic<T>& word, T amount) {
  word.store(word.load(kRelaxed) + amount, kRelaxed);
}

}  // namespace

bool LapTimer::is_due() {
  registry::Sampling& sampling = *subject_.sampling;
  const float per_block = sampling.microseconds_per_block.load(kRelaxed);
  if (per_block == 0) return sampling.first_launches.load(kRelaxed) < kFirstLaps;
  estimate_ = std::max(kShortestLaunch, per_block * static_cast<float>(subject_.blocks));
  return sampling.microseconds.load(kRelaxed) + estimate_ >= kMicrosecondsPerLap;
}

void LapTimer::begin(const OnStopwatch& on_stopwatch) {
  if (!stream_.has_room_for_lap(handle_)) return;
  registry::Context& context = *stream_.context;
  std::call_once(context.stopwatch_made, [&] {
    context.stopwatch = std::make_shared<measure::Stopwatch>(context.handle);
    on_stopwatch(stream_.context);
  });
  entry_ = context.stopwatch->begin(handle_);
}

void LapTimer::note(Mode mode) {
  registry::Sampling& sampling = *subject_.sampling;
  registry::Untimed& untimed = stream_.untimed;
  if (entry_.empty()) {
    add(sampling.launches, estimate_ == 0 ? 0U : 1U);
    add(sampling.microseconds, estimate_);
    add(untimed.launches, 1U);
    add(untimed.microseconds, estimate_);
    if (estimate_ < untimed.longest.load(kRelaxed)) return;
    untimed.longest.store(estimate_, kRelaxed);
    untimed.longest_kernel.store(subject_.tally, kRelaxed);
    untimed.longest_mode.store(mode, kRelaxed);
    return;
  }
  if (estimate_ == 0) add(sampling.first_launches, 1U);
  measure::Lap& lap = entry_.front();
  lap.stream = stream_.shared_from_this();
  lap.sampling = subject_.sampling;
  lap.tally = subject_.tally;
  lap.mode = mode;
  lap.blocks = static_cast<double>(subject_.blocks);
  lap.untimed_launches = replace(sampling.launches, 0U);
  lap.untimed_time = measure::GpuTime(replace(sampling.microseconds, 0.0F));
  const registry::Tally* longest = untimed.longest_kernel.load(kRelaxed);
  lap.before = {.stream = stream_.id,
                .kernel = longest == nullptr ? nullptr : &longest->name,
                .mode = untimed.longest_mode.load(kRelaxed),
                .duration = report::Time(replace(untimed.microseconds, 0.0F)),
                .launches = replace(untimed.launches, 0U)};
  untimed.longest.store(0, kRelaxed);
}

}  // namespace elastic::launch
