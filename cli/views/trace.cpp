#include "views/trace.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/text.h"
#include "views/figures.h"
#include "views/perfetto.h"

namespace elastic::cli::views {
namespace {

using namespace report_file;
using Time = PerfettoTrace::Time;
using Track = PerfettoTrace::Track;

Time time_of(double microseconds) {
  constexpr double kLatestUs = 1e15;
  return Time(std::llround(std::min(microseconds, kLatestUs) * 1000));
}

void add_spans(PerfettoTrace& trace, const StreamHistory& history, const Summary& summary) {
  if (history.spans.empty()) return;
  const Track track = trace.add_track(label_of(history.stream));
  Time last_end{};
  for (const Span& span : history.spans) {
    // Times are rounded, so neighbours may overlap by a hair.
    const Time start = std::max(time_of(span.start_us), last_end);
    last_end = std::max(start, time_of(span.start_us + span.duration_us));
    trace.begin(track, start, span.kernel ? summary.names[*span.kernel].full : "graph",
                {{"mode", name_of(span.mode)}, {"launches", span.launches}});
    trace.end(track, last_end);
  }
}

void add_shares(PerfettoTrace& trace, const StreamHistory& history, std::uint64_t gpu_sms) {
  if (history.shares.empty()) return;
  const Track counter = trace.add_counter(label_of(history.stream) + " share", "% of the GPU");
  for (const ShareChange& share : history.shares) {
    const double part = share.of_each_sm * static_cast<double>(share.sms) / static_cast<double>(gpu_sms);
    trace.count(counter, time_of(share.start_us), share.mode == Mode::native ? 100 : 100 * part);
  }
}

void add_progress(PerfettoTrace& trace, const StreamHistory& history) {
  if (history.progress.empty()) return;
  const Track counter = trace.add_counter(label_of(history.stream) + " progress", "% of its speed alone");
  for (const ProgressSample& sample : history.progress) {
    trace.count(counter, time_of(sample.time_us), 100 * sample.progress);
  }
}

void add_decisions(PerfettoTrace& trace, const std::vector<Decision>& decisions) {
  if (decisions.empty()) return;
  const Track track = trace.add_track("decisions");
  for (const Decision& decision : decisions) {
    std::string streams;
    for (const std::uint64_t id : decision.streams) streams += concat(streams.empty() ? "" : ", ", id);
    trace.instant(track, time_of(decision.time_us), decision.what, {{"why", decision.why}, {"streams", streams}});
  }
}

/// A track and the ends of the ranges that are open on it, the innermost last.
struct Nest {
  Track track;
  std::vector<Time> ends;

  void close_until(Time time, PerfettoTrace& trace) {
    for (; !ends.empty() && ends.back() <= time; ends.pop_back()) trace.end(track, ends.back());
  }
};

// Ranges that NVTX starts and ends by handle need not nest, so a thread may take several tracks.
void add_ranges(PerfettoTrace& trace, std::vector<Range> ranges) {
  std::ranges::stable_sort(ranges, {},
                           [](const Range& range) { return std::pair(range.start_us, -range.duration_us); });
  std::map<std::uint64_t, std::vector<Nest>> by_thread;
  for (const Range& range : ranges) {
    const Time start = time_of(range.start_us);
    const Time end = time_of(range.start_us + range.duration_us);
    std::vector<Nest>& nests = by_thread[range.thread];
    for (Nest& open : nests) open.close_until(start, trace);
    auto nest =
        std::ranges::find_if(nests, [&](const Nest& one) { return one.ends.empty() || one.ends.back() >= end; });
    if (nest == nests.end()) nest = nests.insert(nest, {trace.add_track(concat("NVTX, thread ", range.thread))});
    trace.begin(nest->track, start, range.name);
    nest->ends.push_back(end);
  }
  for (auto& [thread, nests] : by_thread) {
    for (Nest& nest : nests) nest.close_until(Time::max(), trace);
  }
}

}  // namespace

std::string trace_of(const Report& report, const Summary& summary) {
  const std::string command = command_of(report);
  PerfettoTrace trace(report.process ? report.process->pid : 1, command.empty() ? "libelastic" : command);
  for (const StreamHistory& history : summary.streams) {
    add_spans(trace, history, summary);
    add_shares(trace, history, sms_of_gpu(report, history));
    add_progress(trace, history);
  }
  add_decisions(trace, report.timeline->decisions);
  add_ranges(trace, report.timeline->ranges);
  return trace.bytes();
}

}  // namespace elastic::cli::views
