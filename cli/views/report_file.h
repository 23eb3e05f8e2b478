#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/mode.h"
#include "support/result.h"

// A report as docs/reference/report.md defines it. Every text is valid UTF-8 and every index is in range.
namespace elastic::cli::report_file {

template <class T>
struct ByMode {
  std::array<T, kModes.size()> values{};

  T& operator[](Mode mode) { return values[static_cast<std::size_t>(mode)]; }
  T operator[](Mode mode) const { return values[static_cast<std::size_t>(mode)]; }
  T total() const { return std::accumulate(values.begin(), values.end(), T{}); }
  /// In every mode but native.
  T elastic() const { return std::accumulate(values.begin() + 1, values.end(), T{}); }
};

struct Process {
  std::uint64_t pid = 0;
  std::optional<std::uint64_t> start_ticks;
  std::optional<std::uint64_t> rank;
  std::vector<std::string> command;
  bool preloaded = true;
  double seconds = 0;
  bool ended = true;
  std::string run;
  std::string job;
};

struct Gpu {
  std::string name;
  std::string uuid;
  std::string architecture;
  std::uint64_t sms = 0;
  std::string parent_uuid;
};

struct Energy {
  double joules = 0;
  double seconds = 0;
  double energy_delay_product = 0;
};

/// What a process has used of one GPU.
struct Usage {
  std::string uuid;
  double gpu_seconds = 0;
  double held_seconds = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t most_memory_bytes = 0;
  std::optional<double> compute_limit;
  std::optional<std::uint64_t> memory_limit_bytes;
};

struct Share {
  Mode mode = Mode::loop;  ///< Only a stream's share has this and the first SM.
  std::uint64_t first_sm = 0;
  std::uint64_t sms = 0;
  double of_each_sm = 0;
  double of_gpu = 0;
};

struct Outcome {
  std::optional<double> step_us;
  Mode mechanism = Mode::native;
  std::string cause;
};

struct Requests {
  std::uint64_t count = 0;
  double p50_us = 0;
  double p99_us = 0;
  std::optional<double> target_us;
  std::string cause;  ///< Why the p99 is above that.
};

struct Stream {
  std::uint64_t id = 0;
  std::optional<std::size_t> gpu;  ///< An index into `gpus`.
  std::string name;
  std::int64_t priority = 0;
  std::uint64_t launches = 0;
  std::optional<double> progress;
  std::optional<Share> share;
  std::optional<Outcome> outcome;
  std::optional<Requests> requests;
  double yielded_us = 0;

  /// The planner has given a cause for which it gained nothing.
  bool has_cause() const { return outcome && !outcome->cause.empty(); }
};

struct Occupancy {
  std::string source;
  std::uint64_t blocks_per_sm = 0;
  double fraction = 0;
  std::string limited_by;
  std::uint64_t registers = 0;
  std::uint64_t shared_bytes = 0;
  std::uint64_t block_threads = 0;
};

struct Kernel {
  std::string name;  ///< Mangled.
  std::string reason;
  std::string remedy;
  ByMode<std::uint64_t> launches;
  std::optional<ByMode<double>> gpu_seconds;
  std::optional<Occupancy> occupancy;
  std::optional<Share> share;
  std::vector<std::uint64_t> streams;
};

struct Span {
  std::uint64_t stream = 0;
  std::optional<std::size_t> kernel;  ///< An index into `kernels`; empty for a graph.
  Mode mode = Mode::native;
  double start_us = 0;
  double duration_us = 0;
  std::uint64_t launches = 0;
  double busy_us = 0;  ///< What its kernel took of the duration.
};

struct ShareChange {
  std::uint64_t stream = 0;
  double start_us = 0;
  Mode mode = Mode::native;
  std::uint64_t first_sm = 0;
  std::uint64_t sms = 0;
  double of_each_sm = 0;
};

struct ProgressSample {
  std::uint64_t stream = 0;
  double time_us = 0;
  double progress = 0;
};

struct Range {
  std::uint64_t thread = 0;
  std::string name;
  double start_us = 0;
  double duration_us = 0;
};

struct Decision {
  double time_us = 0;
  std::vector<std::uint64_t> streams;
  std::string what;
  std::string why;
};

struct Dropped {
  std::uint64_t ranges = 0;
  std::uint64_t decisions = 0;
  std::uint64_t streams = 0;
};

/// Each list is in order of time. A row may name a stream that the report does not list.
struct Timeline {
  std::vector<Span> spans;
  std::vector<ShareChange> shares;
  std::vector<ProgressSample> progress;
  std::vector<Range> ranges;
  std::vector<Decision> decisions;
  Dropped dropped;
};

struct Report {
  std::string policy;  ///< Empty if the file does not say.
  std::optional<Process> process;
  std::vector<Gpu> gpus;
  std::optional<Energy> energy;
  std::vector<Usage> usage;
  std::vector<Stream> streams;
  std::vector<Kernel> kernels;
  std::optional<Timeline> timeline;
};

/// An error is one line that names the file and, where one is at fault, the field.
Result<Report> read(const std::string& path);

}  // namespace elastic::cli::report_file
