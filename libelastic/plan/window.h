#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "plan/progress.h"

namespace elastic::plan {

struct Reading {
  Progress progress;
  Duration length{};
  std::size_t fewest_steps = 0;  ///< Of any one tenant.
  std::size_t waits = 0;
  Duration wait{};           ///< Their mean.
  std::vector<double> busy;  ///< This and the next are as in a Trial.
  std::vector<double> queued;
};

/// The tenants' progress over the time in which all of them ran under one plan.
class Window {
 public:
  explicit Window(std::size_t tenants = 0) : curves_(tenants), looks_(tenants) {}

  /// A step that does not count, such as one queued under another plan, moves the start to its end.
  void add(std::size_t tenant, Time end, Duration work, bool counts);

  void look(std::size_t tenant, bool has_work, std::uint32_t queued) {
    ++looks_[tenant].all;
    if (has_work) ++looks_[tenant].with_work;
    looks_[tenant].queued += queued;
  }

  /// The GPU has stood still, so no tenant is read before its next step ends.
  void skip_to_next_steps() { curves_.assign(curves_.size(), {}); }

  /// A timed launch of a latency tenant.
  void add_wait(Time begin, Time end) { waits_.emplace_back(begin, end); }

  /// Empty until the tenants have a stretch of time in common.
  std::optional<Reading> read() const;
  /// For when they never have: what each got done in this long a time, roughly.
  Reading estimate(Duration length) const;

 private:
  struct Point {
    Time time;
    Duration work;  ///< Since the first.
  };
  using Curve = std::vector<Point>;

  void add_looks(Reading& reading) const;
  static Duration work_at(const Curve& curve, Time time);

  struct Looks {
    double all = 0;
    double with_work = 0;
    double queued = 0;
  };

  std::vector<Curve> curves_;
  std::vector<Looks> looks_;
  Time disturbed_until_ = Time::min();  ///< By a step that does not count.
  std::vector<std::pair<Time, Time>> waits_;
};

}  // namespace elastic::plan
