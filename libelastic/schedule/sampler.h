#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "driver/own_thread.h"
#include "measure/pm_session.h"

namespace elastic::schedule {

/// Runs PM sampling on a thread of its own, since each step takes longer than the planner can be away.
class Sampler {
 public:
  Sampler() : thread_("elastic-sample", [this] { return step(); }) {}

  /// Returns whether there is nothing more to wait for: it is sampling that GPU, or will not. After a second it lets go
  /// of the counters unasked.
  bool start(const measure::Cupti& cupti, CUdevice device);
  /// Empty while it is still reading the samples.
  std::optional<std::vector<measure::Sample>> finish();
  void stop() { thread_.stop(); }

 private:
  enum class State : std::uint8_t { idle, starting, sampling, finishing, finished, off };

  driver::OwnThread::Duration step();

  std::mutex mutex_;
  State state_ = State::idle;
  const measure::Cupti* cupti_ = nullptr;
  CUdevice device_ = 0;
  std::vector<measure::Sample> samples_;

  std::unique_ptr<measure::PmSession> session_;  ///< The thread's own.
  driver::OwnThread thread_;
};

}  // namespace elastic::schedule
