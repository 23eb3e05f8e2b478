#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "registry/clock.h"
#include "registry/stream.h"
#include "report/report.h"

namespace elastic::registry {

/// What the streams have and do, for the report. Any thread may write to it.
class Journal {
 public:
  explicit Journal(bool has_timeline);

  report::Time time_of(Clock::time_point moment) const { return std::max<report::Time>(moment - start_, {}); }
  report::Time now() const { return time_of(Clock::now()); }

  /// Brings the stream's row up to date.
  void see(const Stream& stream);
  void note_share(Stream& stream, const plan::Assignment& assignment) {
    const plan::Assignment plain{assignment.is_native() ? device::Share() : assignment.share, assignment.mechanism};
    if (stream.noted_share.load(std::memory_order_relaxed) != plain) change_share(stream, plain);
  }
  /// For the planner's thread. One that is settled stands until the next that is.
  void note_outcome(Stream& stream, const report::Outcome& outcome);
  /// That of a trial which lost goes to the timeline only.
  void note_progress(const std::vector<std::uint64_t>& streams, const std::vector<double>& progress, bool lasts = true);
  void note_decision(std::vector<std::uint64_t> streams, std::string what, std::string why);
  void note_spans(const std::vector<report::Span>& spans);
  void note_range(std::uint64_t thread, std::string_view name, Clock::time_point start);

  void name_stream(const Stream& stream, std::string name);
  std::string name_of(std::uint64_t stream);

  /// Its GPUs and streams, and with `all` its timeline.
  void fill(report::Report& report, bool all);

 private:
  static constexpr std::size_t kMostStreams = 1024;

  report::Stream& row_of(const Stream& stream);
  void change_share(Stream& stream, const plan::Assignment& assignment);

  const Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  std::vector<report::Gpu> gpus_;
  std::map<std::uint64_t, report::Stream> streams_;
  std::uint64_t dropped_streams_ = 0;
  std::optional<report::Timeline> timeline_;
};

}  // namespace elastic::registry
