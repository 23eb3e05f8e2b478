#include "views/stream_history.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

namespace elastic::cli::views {
namespace {

using report_file::ProgressSample;
using report_file::ShareChange;
using report_file::Span;

constexpr int kInstants = 4000;
constexpr double kIdleAfterUs = 1e6;

double end_of(const Span& span) { return span.start_us + span.duration_us; }

template <class Row>
const Row* in_force_at(double time_us, const std::vector<Row>& rows, double Row::*start) {
  const auto next = std::ranges::upper_bound(rows, time_us, {}, start);
  return next == rows.begin() ? nullptr : &*std::prev(next);
}

// A stream's last progress stays in the timeline when it stops launching, and must not be counted then.
bool is_busy_at(double time_us, const std::vector<Span>& spans) {
  const Span* last = in_force_at(time_us, spans, &Span::start_us);
  return last != nullptr && time_us <= end_of(*last) + (last == &spans.back() ? 0 : kIdleAfterUs);
}

struct Rivals {
  int count = 0;
  double progress = 0;
  bool is_divided = false;
  bool is_stale = false;  ///< Some progress was measured before its stream's present share.
};

/// The samples of throughput.
struct Sums {
  std::vector<double> divided;
  std::vector<double> native;
};

std::optional<double> mean_of(const std::vector<double>& values) {
  if (values.empty()) return std::nullopt;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

using RivalsByGpu = std::map<std::size_t, Rivals>;

RivalsByGpu rivals_at(double time_us, const std::vector<const StreamHistory*>& measured) {
  RivalsByGpu by_gpu;
  for (const StreamHistory* history : measured) {
    const ProgressSample* sample = in_force_at(time_us, history->progress, &ProgressSample::time_us);
    if (sample == nullptr || !is_busy_at(time_us, history->spans)) continue;
    const ShareChange* share = in_force_at(time_us, history->shares, &ShareChange::start_us);
    Rivals& rivals = by_gpu[history->stream.gpu.value_or(0)];
    ++rivals.count;
    rivals.progress += sample->progress;
    rivals.is_divided |= share != nullptr && share->mode != Mode::native;
    rivals.is_stale |= share != nullptr && sample->time_us < share->start_us;
  }
  return by_gpu;
}

Sums sums_over_time(const std::vector<StreamHistory>& histories) {
  std::vector<const StreamHistory*> measured;
  double first_us = std::numeric_limits<double>::max();
  double last_us = 0;
  for (const StreamHistory& history : histories) {
    if (history.progress.empty() || history.spans.empty()) continue;
    measured.push_back(&history);
    first_us = std::min(first_us, history.progress.front().time_us);
    last_us = std::max(last_us, end_of(history.spans.back()));
  }
  Sums sums;
  for (int instant = 0; instant < kInstants && first_us <= last_us; ++instant) {
    for (const auto& [gpu, rivals] : rivals_at(first_us + (last_us - first_us) * instant / kInstants, measured)) {
      if (rivals.count < 2 || rivals.is_stale) continue;
      (rivals.is_divided ? sums.divided : sums.native).push_back(rivals.progress);
    }
  }
  return sums;
}

// Without times, only a GPU's sole pair of measured streams is sure to have run side by side.
std::vector<double> sums_at_the_end(const std::vector<StreamHistory>& histories) {
  RivalsByGpu by_gpu;
  for (const StreamHistory& history : histories) {
    if (!history.stream.progress) continue;
    Rivals& rivals = by_gpu[history.stream.gpu.value_or(0)];
    ++rivals.count;
    rivals.progress += *history.stream.progress;
    rivals.is_divided |= history.stream.share.has_value();
  }
  std::vector<double> sums;
  for (const auto& [gpu, rivals] : by_gpu) {
    if (rivals.count == 2 && rivals.is_divided) sums.push_back(rivals.progress);
  }
  return sums;
}

}  // namespace

std::vector<StreamHistory> histories_of(const report_file::Report& report) {
  std::map<std::uint64_t, StreamHistory> by_id;
  for (const report_file::Stream& stream : report.streams) by_id[stream.id].stream = stream;
  if (report.timeline) {
    for (const Span& row : report.timeline->spans) by_id[row.stream].spans.push_back(row);
    for (const ShareChange& row : report.timeline->shares) by_id[row.stream].shares.push_back(row);
    for (const ProgressSample& row : report.timeline->progress) by_id[row.stream].progress.push_back(row);
  }
  std::vector<StreamHistory> histories;
  histories.reserve(by_id.size());
  for (auto& [id, history] : by_id) {
    history.stream.id = id;
    histories.push_back(std::move(history));
  }
  return histories;
}

std::uint64_t sms_of_gpu(const report_file::Report& report, const StreamHistory& history) {
  const std::size_t gpu = history.stream.gpu.value_or(0);
  if (gpu < report.gpus.size() && report.gpus[gpu].sms > 0) return report.gpus[gpu].sms;
  std::uint64_t reach = 1;
  if (!report.timeline) return reach;
  for (const ShareChange& share : report.timeline->shares) reach = std::max(reach, share.first_sm + share.sms);
  return reach;
}

Throughput throughput_of(const std::vector<StreamHistory>& histories) {
  const Sums sums = sums_over_time(histories);
  return {mean_of(sums.divided.empty() ? sums_at_the_end(histories) : sums.divided), mean_of(sums.native)};
}

}  // namespace elastic::cli::views
