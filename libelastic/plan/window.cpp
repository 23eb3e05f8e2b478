#include "plan/window.h"

#include <algorithm>
#include <limits>

namespace elastic::plan {

void Window::add(std::size_t tenant, Time end, Duration work, bool counts) {
  Curve& curve = curves_[tenant];
  // Another process's times are put on our clock by an estimate, which may jump.
  if (!counts || (!curve.empty() && end < curve.back().time)) curve.clear();
  if (!counts) {
    disturbed_until_ = std::max(disturbed_until_, end);
    std::ranges::fill(looks_, Looks());
  }
  curve.push_back({end, curve.empty() ? Duration() : curve.back().work + work});
}

Duration Window::work_at(const Curve& curve, Time time) {
  const auto after = std::ranges::lower_bound(curve, time, {}, &Point::time);
  if (after == curve.begin()) return after->work;
  const Point& before = *(after - 1);
  return before.work + (after->work - before.work) * ((time - before.time) / (after->time - before.time));
}

std::optional<Reading> Window::read() const {
  Time begin = Time::min();
  Time end = Time::max();
  for (const Curve& curve : curves_) {
    // Work is spread evenly over a step, which is wrong for one that another plan held up.
    const auto first = std::ranges::lower_bound(curve, disturbed_until_, {}, &Point::time);
    if (curve.end() - first < 2) return std::nullopt;
    begin = std::max(begin, first->time);
    end = std::min(end, curve.back().time);
  }
  if (end <= begin) return std::nullopt;
  Reading reading{.length = end - begin, .fewest_steps = std::numeric_limits<std::size_t>::max()};
  for (const Curve& curve : curves_) {
    reading.progress.push_back((work_at(curve, end) - work_at(curve, begin)) / reading.length);
    const auto steps = std::ranges::upper_bound(curve, end, {}, &Point::time) -
                       std::ranges::upper_bound(curve, begin, {}, &Point::time);
    reading.fewest_steps = std::min(reading.fewest_steps, static_cast<std::size_t>(steps));
  }
  add_looks(reading);
  for (const auto& [arrival, departure] : waits_) {
    if (arrival >= begin) reading.wait += (departure - arrival - reading.wait) / static_cast<double>(++reading.waits);
  }
  return reading;
}

Reading Window::estimate(Duration length) const {
  Reading reading{.length = length};
  for (const Curve& curve : curves_)
    reading.progress.push_back(std::clamp(curve.empty() ? 0 : curve.back().work / length, kLeastProgress, 1.0));
  add_looks(reading);
  return reading;
}

void Window::add_looks(Reading& reading) const {
  for (const Looks& looks : looks_) {
    // It cannot have made progress without work, though no look may have seen any.
    reading.busy.push_back((looks.with_work + 1) / (looks.all + 1));
    reading.queued.push_back(looks.queued / std::max(1.0, looks.all));
  }
}

}  // namespace elastic::plan
