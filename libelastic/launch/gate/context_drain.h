#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "launch/gate/gate.h"
#include "registry/registry.h"

namespace elastic::launch {

/// Makes a context idle for a moment, for the driver calls that would otherwise wait for that with a lock held.
class ContextDrain {
 public:
  /// The longest that the program is ever held for its GPU to drain.
  static constexpr std::chrono::milliseconds kMostPatience{480};

  /// `eager` is for `fixed`, which would rather wait than run native.
  ContextDrain(registry::Registry& registry, Gate& gate, bool eager);

  /// Runs `work` with the context current, drained and not capturing, and the gate closed. Returns false if that did
  /// not come about in a bounded time. Needs Registry::lifetimes() held.
  bool run(registry::Context& context, const std::function<void()>& work, bool insists = false);

  const Gate& gate() const { return gate_; }

  /// After a failure, the time before which attempts should not be repeated.
  registry::Clock::time_point resting_until() const { return resting_until_; }

 private:
  bool drain(registry::Context& context, const Gate::Closure& closure, registry::Clock::duration patience);

  registry::Registry& registry_;
  Gate& gate_;
  const bool eager_;
  std::chrono::milliseconds patience_;
  bool has_slowed_in_vain_ = false;
  std::atomic<registry::Clock::time_point> resting_until_{};
};

}  // namespace elastic::launch
