#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "launch/gate/context_drain.h"
#include "measure/cupti.h"
#include "schedule/sampler.h"

namespace elastic::schedule {

/// Lends CUPTI to one group at a time, for a short window.
class Profiler {
 public:
  enum class Start : std::uint8_t { recording, later, never };

  Profiler(int driver_version, launch::ContextDrain& drain) : driver_version_(driver_version), drain_(drain) {}

  /// Loads the library if `start` has asked for it. Call it with no lock held: dlopen may wait for the program.
  void open_if_wanted();

  /// With Registry::lifetimes() held.
  Start start(registry::Context& context, bool with_samples);
  std::vector<measure::KernelRecord> stop();
  /// After a window with samples. Empty until they have been read.
  std::optional<std::vector<measure::Sample>> samples() { return sampler_.finish(); }

  /// At exit, once the planner has stopped.
  void shut_down();

 private:
  enum class State : std::uint8_t { unwanted, wanted, idle, recording, off };

  void give_up(const Error& error);

  int driver_version_;
  launch::ContextDrain& drain_;
  State state_ = State::unwanted;
  std::unique_ptr<measure::Cupti> cupti_;
  Sampler sampler_;
};

}  // namespace elastic::schedule
