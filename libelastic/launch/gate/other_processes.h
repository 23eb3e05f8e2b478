#pragma once

#include "registry/context.h"
#include "support/options.h"

namespace elastic::launch {

/// Before a context's first launch: opens its board, if it is to have one.
void seek_board(const Options& options, registry::Context& context);

/// Tells the other processes on the GPU of a launch, and returns whether one of them has lately made one. Once for each
/// tick of the coarse clock is enough.
bool meets_other_process(registry::Context& context, registry::Clock::time_point now);

/// Whether a process that it is planned with has lately launched a kernel that may wait.
bool has_waiting_neighbour(const registry::Context& context);

/// Before a confined launch: false if a process that it is planned with has launched a kernel that may wait.
bool may_confine_beside_others(registry::Context& context);

bool has_any_process_confined_work(const registry::Context& context);

/// Before a launch that may wait, in a context with a board: ends the other processes' confinement, and waits for a
/// bounded time for what they have queued.
void outwait_confined_work(registry::Context& context);

}  // namespace elastic::launch
