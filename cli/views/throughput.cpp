#include "views/throughput.h"

#include <algorithm>
#include <map>
#include <set>

namespace elastic::cli::views {
namespace {

using report_file::ShareChange;

// Rivals are measured together, and their rows written one after the other.
constexpr double kLongestReadingUs = 2000;
// A longer gap between readings is mostly time without a rival.
constexpr double kLongestStretchUs = 1e6;

/// A stream's progress over the stretch that ends at `time_us`.
struct Measurement {
  std::uint64_t stream = 0;
  double time_us = 0;
  double progress = 0;
  bool had_share = false;
};

/// The measurements of all rivals over one stretch.
struct Reading {
  double time_us = 0;
  std::set<std::uint64_t> streams;
  double sum = 0;
  bool is_divided = false;

  void add(const Measurement& measurement) {
    streams.insert(measurement.stream);
    sum += measurement.progress;
    is_divided |= measurement.had_share;
  }
};

struct WeightedMean {
  double sum = 0;
  double weight = 0;

  void add(double value, double its_weight) {
    sum += value * its_weight;
    weight += its_weight;
  }
  std::optional<double> value() const { return weight > 0 ? std::optional(sum / weight) : std::nullopt; }
};

bool had_share_before(double time_us, const std::vector<ShareChange>& shares) {
  const auto next = std::ranges::lower_bound(shares, time_us, {}, &ShareChange::start_us);
  return next != shares.begin() && std::prev(next)->mode != Mode::native;
}

std::vector<Reading> readings_of(std::vector<Measurement> measurements) {
  std::ranges::stable_sort(measurements, {}, &Measurement::time_us);
  std::vector<Reading> readings;
  for (const Measurement& measurement : measurements) {
    if (readings.empty() || readings.back().streams.contains(measurement.stream) ||
        measurement.time_us > readings.back().time_us + kLongestReadingUs) {
      readings.push_back({measurement.time_us});
    }
    readings.back().add(measurement);
  }
  return readings;
}

Throughput over_time(const std::vector<StreamHistory>& histories) {
  std::map<std::size_t, std::vector<Measurement>> by_gpu;
  for (const StreamHistory& history : histories) {
    for (const auto& [stream, time_us, progress] : history.progress) {
      by_gpu[history.stream.gpu.value_or(0)].push_back(
          {stream, time_us, progress, had_share_before(time_us, history.shares)});
    }
  }
  WeightedMean divided;
  WeightedMean native;
  for (const auto& [gpu, measurements] : by_gpu) {
    double last_us = 0;
    for (const Reading& reading : readings_of(measurements)) {
      const double stretch_us = std::clamp(reading.time_us - last_us, kLongestReadingUs, kLongestStretchUs);
      if (reading.streams.size() > 1) (reading.is_divided ? divided : native).add(reading.sum, stretch_us);
      last_us = reading.time_us;
    }
  }
  return {divided.value(), native.value()};
}

// Without times, only a GPU's sole pair of measured streams is sure to have run side by side.
Throughput at_the_end(const std::vector<StreamHistory>& histories) {
  std::map<std::size_t, Reading> by_gpu;
  for (const StreamHistory& history : histories) {
    const report_file::Stream& stream = history.stream;
    if (stream.progress) by_gpu[stream.gpu.value_or(0)].add({stream.id, 0, *stream.progress, stream.share.has_value()});
  }
  WeightedMean divided;
  for (const auto& [gpu, reading] : by_gpu) {
    if (reading.streams.size() == 2 && reading.is_divided) divided.add(reading.sum, 1);
  }
  return {divided.value(), std::nullopt};
}

}  // namespace

Throughput throughput_of(const std::vector<StreamHistory>& histories) {
  const Throughput measured = over_time(histories);
  return measured.divided || measured.native ? measured : at_the_end(histories);
}

}  // namespace elastic::cli::views
