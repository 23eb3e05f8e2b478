#pragma once

#include <atomic>

#include "launch/gate/gate.h"
#include "registry/registry.h"

// A client of MPS that ends with work on the GPU may hang the other clients or corrupt their results. So before it
// ends, by a signal or by itself, its work is drained, or else terminated by the server. A supervisor could not do
// this: a terminal signals the program directly, and only the process knows when its own handler is done with the
// context.
namespace elastic::runtime::client_end {

/// Once, in a client of MPS. In any other process the rest does nothing.
void prepare(registry::Registry& registry, launch::Gate& gate);

/// After the program's exit handlers, which could still have used the work that is now terminated.
void finish_exit() noexcept;

/// Before _exit(). Safe in a signal handler.
void before_immediate_exit() noexcept;

namespace detail {
extern constinit std::atomic<bool> is_ending;
void hold() noexcept;
}  // namespace detail

/// Does not return if the process would have ended by now without us. The caller must hold no lock of ours or of the
/// driver's.
inline void hold_if_ending() noexcept {
  if (detail::is_ending.load(std::memory_order_relaxed)) detail::hold();
}

}  // namespace elastic::runtime::client_end
