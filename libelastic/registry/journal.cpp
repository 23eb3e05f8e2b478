#include "registry/journal.h"

#include <algorithm>
#include <utility>

namespace elastic::registry {

Journal::Journal(bool has_timeline) {
  if (has_timeline) timeline_.emplace();
}

report::Stream& Journal::row_of(const Stream& stream) {
  if (const auto found = streams_.find(stream.id); found != streams_.end()) return found->second;
  if (streams_.size() == kMostStreams) {
    const auto worth = [](const auto& entry) { return std::pair(!entry.second.name.empty(), entry.second.launches); };
    streams_.erase(std::ranges::min_element(streams_, {}, worth));
    ++dropped_streams_;
  }
  const driver::Gpu& gpu = stream.context->gpu;
  const auto place = static_cast<std::size_t>(std::ranges::find(gpus_, gpu.uuid, &report::Gpu::uuid) - gpus_.begin());
  if (place == gpus_.size()) gpus_.push_back({gpu.name, gpu.uuid, gpu.architecture, gpu.sms, gpu.parent_uuid});
  return streams_[stream.id] = {.id = stream.id, .gpu = place};
}

void Journal::see(const Stream& stream) {
  const std::uint64_t launches = stream.launches.load();
  const std::lock_guard lock(mutex_);
  const std::uint64_t before = std::exchange(stream.journalled_launches, launches);
  if (launches <= before && !streams_.contains(stream.id)) return;
  report::Stream& row = row_of(stream);
  row.launches += launches - std::min(before, launches);
  row.priority = stream.priority;
  const LatencyState& latency = stream.latency;
  row.yielded = std::max(row.yielded, report::Time(latency.yielded.load()));
  if (latency.requests == 0) return;
  row.requests = {latency.requests, report::Time(latency.median.load()), report::Time(latency.p99.load()),
                  report::Time(latency.target.load()), latency.cause_of_miss.load()};
}

void Journal::change_share(Stream& stream, const plan::Assignment& assignment) {
  const std::lock_guard lock(mutex_);
  stream.noted_share = assignment;
  report::Holding holding{assignment.is_elastic() ? Mode::loop : assignment.mechanism, assignment.share};
  if (assignment.is_native()) holding = {Mode::native, device::whole_gpu(stream.context->gpu.sms)};
  row_of(stream).holding = holding;
  if (timeline_) timeline_->add(report::Change<report::Holding>{stream.id, now(), holding});
}

void Journal::note_outcome(Stream& stream, const report::Outcome& outcome) {
  if (outcome == stream.noted_outcome || (stream.noted_outcome.is_settled && !outcome.is_settled)) return;
  const std::lock_guard lock(mutex_);
  row_of(stream).outcome = stream.noted_outcome = outcome;
}

void Journal::note_progress(const std::vector<std::uint64_t>& streams, const std::vector<double>& progress,
                            bool lasts) {
  const std::lock_guard lock(mutex_);
  for (std::size_t i = 0; i < progress.size(); ++i) {
    if (const auto row = streams_.find(streams[i]); lasts && row != streams_.end()) row->second.progress = progress[i];
    if (timeline_) timeline_->add(report::Change<double>{streams[i], now(), progress[i]});
  }
}

void Journal::note_decision(std::vector<std::uint64_t> streams, std::string what, std::string why) {
  const std::lock_guard lock(mutex_);
  if (timeline_) timeline_->add(report::Decision{now(), std::move(streams), std::move(what), std::move(why)});
}

void Journal::note_spans(const std::vector<report::Span>& spans) {
  const std::lock_guard lock(mutex_);
  if (!timeline_) return;
  for (const report::Span& span : spans) timeline_->add(span);
}

void Journal::note_range(std::uint64_t thread, std::string_view name, Clock::time_point start) {
  if (!timeline_) return;
  const report::Time begun = time_of(start);
  const report::Time duration = now() - begun;
  const std::lock_guard lock(mutex_);
  if (duration < timeline_->shortest_range()) {
    ++timeline_->dropped_ranges;
  } else {
    timeline_->add(report::Range{thread, std::string(name), begun, duration});
  }
}

void Journal::name_stream(const Stream& stream, std::string name) {
  const std::lock_guard lock(mutex_);
  row_of(stream).name = std::move(name);
}

std::string Journal::name_of(std::uint64_t stream) {
  const std::lock_guard lock(mutex_);
  const auto row = streams_.find(stream);
  return row == streams_.end() ? "" : row->second.name;
}

void Journal::fill(report::Report& report, bool all) {
  const std::lock_guard lock(mutex_);
  report.gpus = gpus_;
  for (const auto& [id, row] : streams_) report.streams.push_back(row);
  report.dropped_streams = dropped_streams_;
  if (all) report.timeline = timeline_;
}

}  // namespace elastic::registry
