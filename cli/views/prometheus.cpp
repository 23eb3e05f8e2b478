#include "views/prometheus.h"

#include <array>
#include <charconv>
#include <map>

#include "support/files.h"
#include "support/text.h"

namespace elastic::cli::views {
namespace {

using namespace report_file;

struct Metric {
  std::string_view name;
  std::string_view help;

  bool operator<(const Metric& other) const { return name < other.name; }
};

constexpr Metric kProcesses{"elastic_processes", "Running processes that show their status."};
constexpr Metric kProcessInfo{"elastic_process_info", "A process's program, policy, rank and job; always 1."};
constexpr Metric kSeconds{"elastic_process_age_seconds", "From its first use of the GPU to its last status."};
constexpr Metric kEnergy{"elastic_process_energy_joules_total", "What its GPUs used in that time, for whomever."};
constexpr Metric kGpuTime{"elastic_usage_gpu_seconds_total", "For how long a process has had work on a GPU."};
constexpr Metric kHeld{"elastic_usage_held_seconds_total", "For how long the compute limit has held it back."};
constexpr Metric kMemory{"elastic_usage_memory_bytes", "What it has allocated on that GPU."};
constexpr Metric kPeak{"elastic_usage_memory_peak_bytes", "The most that it has had at once."};
constexpr Metric kComputeLimit{"elastic_usage_compute_limit_ratio", "The part of the time that it or its job may use."};
constexpr Metric kMemoryLimit{"elastic_usage_memory_limit_bytes", "What it or its job may allocate."};
constexpr Metric kLaunches{"elastic_stream_launches_total", "The launches that a stream has made."};
constexpr Metric kMode{"elastic_stream_mode", "1 for the mode that a stream is in, 0 for the others."};
constexpr Metric kProgress{"elastic_stream_progress_ratio", "A stream's speed over its speed alone."};
constexpr Metric kShare{"elastic_stream_share_ratio", "A stream's part of its GPU; absent while it is native."};
constexpr Metric kSms{"elastic_stream_sms", "The SMs that a stream may use; absent while it is native."};
constexpr Metric kSmShare{"elastic_stream_sm_share_ratio", "Its part of each of those SMs."};
constexpr Metric kRequests{"elastic_stream_requests_total", "The requests that were timed beside batch work."};
constexpr Metric kMedian{"elastic_stream_request_p50_seconds", "The median of a stream's latest requests."};
constexpr Metric kTail{"elastic_stream_request_p99_seconds", "Their 99th percentile."};
constexpr Metric kTarget{"elastic_stream_request_target_seconds", "The target for that; absent without one."};
constexpr Metric kYielded{"elastic_stream_yielded_seconds_total", "For how long a stream has paused for requests."};

std::string label(std::string_view name, std::string_view value) {
  std::string text = concat(name, "=\"");
  for (const char c : value) {
    if (c == '\\' || c == '"') text += '\\';
    text += c == '\n' ? "\\n" : printable({&c, 1});
  }
  return text + '"';
}

/// The format wants all samples of a metric together.
class Exposition {
 public:
  void add(const Metric& metric, std::string_view labels, double value) {
    std::array<char, 32> digits{};
    const char* end = std::to_chars(digits.begin(), digits.end(), value).ptr;
    samples_[metric] += concat(metric.name, labels.empty() ? "" : concat('{', labels, '}'), ' ',
                               std::string_view(digits.data(), end), '\n');
  }

  std::string text() const {
    std::string text;
    for (const auto& [metric, samples] : samples_) {
      text += concat("# HELP ", metric.name, ' ', metric.help, "\n# TYPE ", metric.name,
                     metric.name.ends_with("_total") ? " counter\n" : " gauge\n", samples);
    }
    return text;
  }

 private:
  std::map<Metric, std::string> samples_;
};

// Arguments stay out of the labels: they may hold secrets, and metrics travel.
std::string program_of(const Process& process) {
  return process.command.empty() ? "" : std::string(file_name_of(process.command[0]));
}

void add_usage(Exposition& metrics, const Usage& usage, const std::string& labels) {
  metrics.add(kGpuTime, labels, usage.gpu_seconds);
  metrics.add(kHeld, labels, usage.held_seconds);
  metrics.add(kMemory, labels, static_cast<double>(usage.memory_bytes));
  metrics.add(kPeak, labels, static_cast<double>(usage.most_memory_bytes));
  if (usage.compute_limit) metrics.add(kComputeLimit, labels, *usage.compute_limit);
  if (usage.memory_limit_bytes) metrics.add(kMemoryLimit, labels, static_cast<double>(*usage.memory_limit_bytes));
}

void add_stream(Exposition& metrics, const Report& report, const Stream& stream, const std::string& pid) {
  const std::string labels = concat(pid, ',', label("gpu", stream.gpu ? report.gpus[*stream.gpu].uuid : ""), ',',
                                    label("stream", concat(stream.id)), ',', label("name", stream.name));
  metrics.add(kLaunches, labels, static_cast<double>(stream.launches));
  const Mode current = stream.share ? stream.share->mode : Mode::native;
  for (const Mode mode : kModes) metrics.add(kMode, labels + ',' + label("mode", name_of(mode)), mode == current);
  if (stream.progress) metrics.add(kProgress, labels, *stream.progress);
  if (stream.yielded_us > 0) metrics.add(kYielded, labels, stream.yielded_us / 1e6);
  if (const auto& requests = stream.requests) {
    metrics.add(kRequests, labels, static_cast<double>(requests->count));
    metrics.add(kMedian, labels, requests->p50_us / 1e6);
    metrics.add(kTail, labels, requests->p99_us / 1e6);
    if (requests->target_us) metrics.add(kTarget, labels, *requests->target_us / 1e6);
  }
  if (!stream.share) return;
  metrics.add(kShare, labels, stream.share->of_gpu);
  metrics.add(kSms, labels, static_cast<double>(stream.share->sms));
  metrics.add(kSmShare, labels, stream.share->of_each_sm);
}

}  // namespace

std::string prometheus_text(const std::vector<Report>& processes) {
  Exposition metrics;
  metrics.add(kProcesses, "", static_cast<double>(processes.size()));
  for (const Report& report : processes) {
    const Process& process = *report.process;
    const std::string pid = label("pid", concat(process.pid));
    // Prometheus keeps the label `job` for what it scrapes.
    const std::string job = label("job_name", process.job);
    metrics.add(kProcessInfo,
                concat(pid, ',', label("program", program_of(process)), ',', label("policy", report.policy), ',',
                       label("rank", process.rank ? concat(*process.rank) : ""), ',', job),
                1);
    metrics.add(kSeconds, pid, process.seconds);
    if (report.energy) metrics.add(kEnergy, pid, report.energy->joules);
    for (const Usage& usage : report.usage)
      add_usage(metrics, usage, concat(pid, ',', label("gpu", usage.uuid), ',', job));
    for (const Stream& stream : report.streams) add_stream(metrics, report, stream, pid);
  }
  return metrics.text();
}

}  // namespace elastic::cli::views
