#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "driver/own_thread.h"
#include "launch/load/preparer.h"
#include "limits/time_keeper.h"
#include "registry/registry.h"
#include "runtime/energy_log.h"
#include "support/options.h"

namespace elastic::runtime {

/// Keeps the report and the status file up to date, on a thread of its own. Without a report or accounts it runs
/// only while streams compete.
class Recorder {
 public:
  Recorder(const Options& options, registry::Registry& registry, launch::Preparer& preparer, limits::TimeKeeper* time);

  /// For a report or accounts, once the runtime is there.
  void start();
  /// Streams of this context compete, serve requests or pause for them.
  void watch(const std::shared_ptr<registry::Context>& context);
  /// This context has got its stopwatch.
  void time(const std::shared_ptr<registry::Context>& context);

  /// Before a context ends, with Registry::lifetimes() held: takes in what it has finished.
  void catch_up();
  /// While the driver is still there. It waits for a bounded time: a signal handler may call exit() on a thread that
  /// holds a lock of ours or of the driver's.
  void stop();
  /// For the library's destructor.
  void write_last_report();
  /// Safe in a signal handler.
  static void warn_of_incomplete_report();

 private:
  using Contexts = std::vector<std::shared_ptr<registry::Context>>;

  driver::OwnThread::Duration step();
  Contexts living(Contexts& contexts);
  void collect_laps();
  report::Report snapshot(bool is_whole);
  void take_last_figures();
  void write_report(bool has_ended);
  void write_status();

  const Options& options_;
  registry::Registry& registry_;
  launch::Preparer& preparer_;
  limits::TimeKeeper* const time_;  ///< Null without accounts.

  std::mutex mutex_;  ///< Guards these two.
  Contexts watched_;
  Contexts timed_;

  // The thread's own, until it has stopped.
  report::Process process_;
  std::optional<EnergyLog> energy_;
  registry::Clock::time_point status_at_;
  registry::Clock::time_point next_report_at_;
  std::optional<std::string> status_path_;  ///< Empty if there can be none.
  std::atomic<bool> is_stopping_{false};
  std::atomic<bool> has_last_figures_{false};  ///< NVML may be gone after them.
  std::promise<void> last_figures_taken_;
  std::atomic<bool> has_stopped_{false};
  std::atomic<bool> is_writing_last_report_{false};

  driver::OwnThread thread_;
};

}  // namespace elastic::runtime
