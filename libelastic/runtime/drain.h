#pragma once

#include <atomic>

#include "driver/own_thread.h"
#include "launch/gate/gate.h"
#include "registry/clock.h"
#include "registry/registry.h"

namespace elastic::runtime {

/// Closes the gate and waits for all of the process's GPU work, once. It has a thread of its own, since a thread that a
/// signal has interrupted may hold a lock that it needs.
class Drain {
 public:
  Drain(registry::Registry& registry, launch::Gate& gate);

  /// `has_abandoned_call`: a call that is passing the gate may never return.
  void start(bool has_abandoned_call);
  bool is_done() const { return is_done_; }
  /// When the driver last answered it.
  registry::Clock::time_point last_answer() const { return last_answer_; }

  /// Lets the program go on, done or not. Until then the gate stays closed.
  void stop();

 private:
  void run();
  bool outwait_queued_work();
  bool outwait_queued_work(registry::Context& context);

  registry::Registry& registry_;
  launch::Gate& gate_;
  bool has_abandoned_call_ = false;
  std::atomic<bool> is_done_{false};
  std::atomic<bool> is_stopping_{false};
  std::atomic<registry::Clock::time_point> last_answer_{};
  driver::OwnThread thread_;
};

}  // namespace elastic::runtime
