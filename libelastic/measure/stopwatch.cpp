#include "measure/stopwatch.h"

#include <algorithm>
#include <unordered_set>

#include "driver/api.h"

namespace elastic::measure {
namespace {

using driver::api;

constexpr GpuTime kEmptyLap{5};
constexpr float kFading = 0.9F;

bool create_events(Lap& lap, CUcontext context) {
  if (lap.ended != nullptr) return true;
  const driver::RelaxedCapture relaxed;
  const driver::ContextScope scope(context);
  return scope && driver::ensure_event(lap.begun, CU_EVENT_DEFAULT) &&
         driver::ensure_event(lap.ended, CU_EVENT_DEFAULT);
}

void add_to_tally(const Lap& lap, GpuTime duration) {
  const auto mode = static_cast<std::size_t>(lap.mode);
  const std::lock_guard lock(lap.tally->mutex);
  lap.tally->seconds[mode] += std::chrono::duration<double>(duration + lap.untimed_time).count();
  lap.tally->launches_in_seconds[mode] += 1 + lap.untimed_launches;
}

}  // namespace

Stopwatch::Entry Stopwatch::begin(CUstream stream) {
  Entry entry;
  {
    const std::lock_guard lock(mutex_);
    if (spare_.empty() && laps_ == kMostLaps) return entry;
    if (spare_.empty()) {
      spare_.emplace_back();
      ++laps_;
    }
    entry.splice(entry.end(), spare_, spare_.begin());
  }
  Lap& lap = entry.front();
  const bool has_events = create_events(lap, context_);
  lap.queued_at = registry::Clock::now();
  if (has_events && api().cuEventRecord(lap.begun, stream) == CUDA_SUCCESS) return entry;
  end(std::move(entry), stream);
  return {};
}

void Stopwatch::end(Entry entry, CUstream stream) {
  Lap& lap = entry.front();
  const bool is_queued = lap.stream && api().cuEventRecord(lap.ended, stream) == CUDA_SUCCESS;
  if (!is_queued) lap = {lap.begun, lap.ended};
  const std::lock_guard lock(mutex_);
  std::list<Lap>& list = is_queued ? queued_ : spare_;
  list.splice(list.end(), entry);
}

void Stopwatch::collect(registry::Journal& journal) {
  {
    const std::lock_guard lock(mutex_);
    running_.splice(running_.end(), queued_);
  }
  std::list<Lap> done;
  std::vector<report::Span> spans;
  std::unordered_set<std::uint64_t> behind;
  for (auto next = running_.begin(); next != running_.end();) {
    const auto lap = next++;
    if (behind.contains(lap->stream->id)) continue;
    const CUresult status = api().cuEventQuery(lap->ended);
    if (status == CUDA_ERROR_NOT_READY) {
      behind.insert(lap->stream->id);
      continue;
    }
    if (status == CUDA_SUCCESS) enter(*lap, journal, spans);
    journal.see(*lap->stream);
    *lap = {lap->begun, lap->ended};
    done.splice(done.end(), running_, lap);
  }
  journal.note_spans(spans);
  const std::lock_guard lock(mutex_);
  spare_.splice(spare_.end(), done);
}

void Stopwatch::enter(Lap& lap, const registry::Journal& journal, std::vector<report::Span>& spans) {
  float milliseconds = 0;
  if (api().cuEventElapsedTime(&milliseconds, lap.begun, lap.ended) != CUDA_SUCCESS) return;
  const Result<GpuTime> begun = timeline_.time_of(lap.begun);
  if (!begun) return;
  const GpuTime duration = std::chrono::duration<double, std::milli>(std::max(milliseconds, 0.0F));
  lap.sampling->microseconds_per_block = static_cast<float>(std::max(duration.count(), 1.0) / lap.blocks);
  if (lap.stream->context->gpu.finds_wide(static_cast<std::uint64_t>(lap.blocks))) {
    std::atomic<float>& most = lap.sampling->most_microseconds_per_block;
    most =
        std::max(kFading * most, static_cast<float>(std::max(duration.count() - kEmptyLap.count(), 0.1) / lap.blocks));
  }
  if (lap.tally != nullptr) add_to_tally(lap, duration);

  const GpuTime least_offset = journal.time_of(lap.queued_at) - *begun;
  offset_ = std::max(offset_.value_or(least_offset), least_offset);
  registry::Stream& stream = *lap.stream;
  const report::Time start = std::max(*begun + *offset_, stream.last_span_ends);
  if (lap.before.launches != 0) {
    report::Span& before = spans.emplace_back(lap.before);
    // Launches that nothing is known of yet get all the time since the last.
    const report::Time gap = start - stream.last_span_ends;
    before.kernels_time = before.duration = before.duration == report::Time() ? gap : std::min(before.duration, gap);
    before.start = start - before.duration;
  }
  spans.push_back(
      {stream.id, lap.tally == nullptr ? nullptr : &lap.tally->name, lap.mode, start, duration, 1, duration});
  stream.last_span_ends = start + duration;
}

}  // namespace elastic::measure
