#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "tests/support/fake_driver/speed.h"

namespace fake {

/// The point in a stream after one piece of work.
struct Marker {
  std::optional<Time> reached;
};
using MarkerPointer = std::shared_ptr<Marker>;

struct Work {
  std::vector<MarkerPointer> after;
  std::optional<Load> load;  ///< Without one it takes no time.
  std::function<void(Time start, Time end)> on_end;
  std::function<bool()> may_end;  ///< For a wait on memory, which the host can change at any time.

  MarkerPointer marker = std::make_shared<Marker>();
  std::uint64_t turn = 0;  ///< The order in which work became ready; 0 until it is.
  std::optional<Time> start;
};

/// It outlives its stream for as long as it holds work.
struct Queue {
  bool waits_for_legacy = false;
  std::deque<Work> work;
};

/// Runs one context's work on a virtual clock, which moves only when somebody waits.
class Engine {
 public:
  MarkerPointer submit(const std::shared_ptr<Queue>& queue, Work work);

  /// The ends of the queues that hold work.
  std::vector<MarkerPointer> tails(const std::function<bool(const Queue&)>& is_wanted) const;
  bool is_idle() const { return busy_.empty(); }

  void pass(Time time);
  /// Gives the driver's lock up while the marker is behind a kernel that waits for a later one.
  void run_until(const Marker& marker);

 private:
  /// Moves on to the next end of a kernel, or by `most`. False if nothing can run.
  bool step(Time most);
  void end_finished_work();
  bool end_head_if_finished(Queue& queue);

  Time now_{1};
  std::vector<std::shared_ptr<Queue>> busy_;
  std::size_t queued_ = 0;
  std::uint64_t turns_ = 0;
  std::uint64_t signals_ = 0;  ///< Sent, and not yet taken by a waiting kernel.
};

}  // namespace fake
