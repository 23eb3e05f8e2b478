#pragma once

#include <chrono>

#include "launch/mechanisms/mechanism.h"

namespace elastic::launch {

/// `length` is that of a time slice with the whole GPU as its share. Needs the stream's order held.
Outcome launch_slices(const Order& order, registry::Stream& stream, std::chrono::microseconds length);

/// Divides a long launch of batch work, so that a request need not wait for all of it. The first asks for its slices.
Outcome launch_between_checkpoints(const AssignedLaunch& launch, const Checkpoints& checkpoints, Preparer& preparer);

}  // namespace elastic::launch
