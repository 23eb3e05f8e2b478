#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "measure/note.h"
#include "plan/search.h"

namespace elastic::measure {

struct Reading {
  plan::Progress progress;
  GpuTime length{};
  std::size_t fewest_marks = 0;  ///< Of any one stream.
};

/// The streams' progress over the time in which all of them ran under one plan.
class Window {
 public:
  explicit Window(std::size_t streams = 0) : streams_(streams) {}

  /// A launch that does not count, such as one queued under another plan, moves its stream's start to its end.
  void add(std::size_t stream, const Note& note, GpuTime work, bool counts);

  /// Empty until the streams have a stretch of time in common.
  std::optional<Reading> read() const;

 private:
  struct Point {
    GpuTime time;
    GpuTime work;
  };
  struct Curve {
    std::vector<Point> points;
    GpuTime work{};

    GpuTime work_at(GpuTime time) const;
  };

  std::vector<Curve> streams_;
};

}  // namespace elastic::measure
