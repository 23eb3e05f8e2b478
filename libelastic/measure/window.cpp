#include "measure/window.h"

#include <algorithm>
#include <limits>

namespace elastic::measure {

void Window::add(std::size_t stream, const Note& note, GpuTime work, bool counts) {
  Curve& curve = streams_[stream];
  if (!counts || note.after_gap) curve.points.clear();
  curve.work += work;
  ++curve.launches_since_point;
  if (!note.marked) return;
  ++curve.marks;
  if (!curve.points.empty() && curve.launches_since_point < curve.cycle) return;
  curve.points.push_back({note.end, curve.work, curve.marks});
  curve.launches_since_point = 0;
}

GpuTime Window::Curve::work_at(GpuTime time) const {
  const auto after = std::ranges::lower_bound(points, time, {}, &Point::time);
  if (after == points.begin()) return after->work;
  const Point& before = *(after - 1);
  return before.work + (after->work - before.work) * ((time - before.time) / (after->time - before.time));
}

std::optional<Reading> Window::read() const {
  GpuTime begin = GpuTime::min();
  GpuTime end = GpuTime::max();
  for (const Curve& curve : streams_) {
    if (curve.points.size() < 2) return std::nullopt;
    begin = std::max(begin, curve.points.front().time);
    end = std::min(end, curve.points.back().time);
  }
  if (end <= begin) return std::nullopt;
  Reading reading{.length = end - begin, .fewest_marks = std::numeric_limits<std::size_t>::max()};
  for (const Curve& curve : streams_) {
    reading.progress.push_back((curve.work_at(end) - curve.work_at(begin)) / reading.length);
    const auto first = std::ranges::upper_bound(curve.points, begin, {}, &Point::time);
    const auto last = std::ranges::upper_bound(curve.points, end, {}, &Point::time);
    reading.fewest_marks = std::min(reading.fewest_marks, (last - 1)->marks - (first - 1)->marks);
  }
  return reading;
}

}  // namespace elastic::measure
