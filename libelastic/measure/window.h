#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "measure/note.h"
#include "plan/progress.h"

namespace elastic::measure {

struct Reading {
  plan::Progress progress;
  GpuTime length{};
  std::size_t fewest_marks = 0;  ///< Of any one stream.
  std::size_t waits = 0;
  GpuTime wait{};  ///< Their mean.
};

/// The streams' progress over the time in which all of them ran under one plan.
class Window {
 public:
  explicit Window(std::size_t streams = 0) : streams_(streams) {}

  /// A stream that repeats a sequence of unlike launches is read only after whole cycles, or its phase would show.
  void set_cycle(std::size_t stream, std::size_t launches) { streams_[stream].cycle = launches; }

  /// A launch that does not count, such as one queued under another plan, moves its stream's start to its end.
  void add(std::size_t stream, const Note& note, GpuTime work, bool counts);

  /// The GPU has stood still, so no stream is read before its next mark.
  void skip_to_next_marks() {
    for (Curve& curve : streams_) curve.points.clear();
  }

  /// A timed launch of a guest.
  void add_wait(GpuTime begin, GpuTime end) { waits_.emplace_back(begin, end); }

  /// Empty until the streams have a stretch of time in common.
  std::optional<Reading> read() const;
  /// For when they never have: what each got done in this long a time, roughly.
  Reading estimate(GpuTime length) const;

 private:
  struct Point {
    GpuTime time;
    GpuTime work;
    std::size_t marks;  ///< Up to here.
  };
  struct Curve {
    std::vector<Point> points;
    GpuTime work{};
    std::size_t marks = 0;
    std::size_t cycle = 1;
    std::size_t launches_since_point = 0;

    GpuTime work_at(GpuTime time) const;
  };

  std::vector<Curve> streams_;
  GpuTime disturbed_until_ = GpuTime::min();  ///< By a launch that does not count.
  std::vector<std::pair<GpuTime, GpuTime>> waits_;
};

}  // namespace elastic::measure
