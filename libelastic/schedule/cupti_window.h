#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "measure/costs.h"
#include "schedule/services.h"

namespace elastic::schedule {

/// Replaces one stream's estimates with what CUPTI saw. Without `with_times`, its times only bound those that are
/// known, and only of kernels that no other of the streams launches.
void apply_records(measure::Costs& costs, const std::vector<measure::KernelRecord>& records, bool with_times,
                   std::span<measure::Costs* const> streams);

/// Takes CUPTI's records of a few steps of some streams, perhaps with samples of the counters.
class CuptiWindow {
 public:
  /// The context and the streams must outlive it.
  CuptiWindow(registry::Context& context, const Services& services, std::vector<measure::Costs*> streams)
      : context_(context), services_(services), streams_(std::move(streams)) {}
  CuptiWindow(const CuptiWindow&) = delete;
  CuptiWindow& operator=(const CuptiWindow&) = delete;
  ~CuptiWindow() {
    if (is_recording()) stop(false);
  }

  void add(std::size_t stream, const measure::Note& note);
  /// Returns whether it is over.
  bool advance(registry::Clock::time_point now, bool with_times);

  bool is_recording() const { return state_ == State::recording; }
  bool has_records() const { return !records_.empty(); }

 private:
  enum class State : std::uint8_t { starting, recording, sampling, over };
  struct Recorded {
    std::size_t launches = 0;
    std::size_t marks = 0;
  };

  void stop(bool with_times);

  registry::Context& context_;
  const Services& services_;
  std::vector<measure::Costs*> streams_;
  State state_ = State::starting;
  std::vector<Recorded> recorded_{streams_.size()};
  bool has_stale_notes_ = false;  ///< The next notes are of launches that the gate drained before recording began.
  registry::Clock::time_point ends_at_;
  std::vector<measure::KernelRecord> records_;
};

}  // namespace elastic::schedule
