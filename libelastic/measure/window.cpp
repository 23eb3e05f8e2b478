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
  if (!counts) disturbed_until_ = std::max(disturbed_until_, note.end);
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
    // Work is spread evenly between two points, which is wrong for a launch that another plan held up.
    const auto first = std::ranges::lower_bound(curve.points, disturbed_until_, {}, &Point::time);
    if (curve.points.end() - first < 2) return std::nullopt;
    begin = std::max(begin, first->time);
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
  for (const auto& [arrival, departure] : waits_) {
    if (arrival >= begin) reading.wait += (departure - arrival - reading.wait) / static_cast<double>(++reading.waits);
  }
  return reading;
}

Reading Window::estimate(GpuTime length) const {
  constexpr double kLeastProgress = 0.01;
  Reading reading{.length = length};
  for (const Curve& curve : streams_) {
    const GpuTime work = curve.points.empty() ? GpuTime() : curve.work - curve.points.front().work;
    reading.progress.push_back(std::clamp(work / length, kLeastProgress, 1.0));
  }
  return reading;
}

}  // namespace elastic::measure
