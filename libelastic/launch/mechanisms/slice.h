#pragma once

#include <chrono>

#include "launch/mechanisms/order.h"

namespace elastic::launch {

/// `length` is that of a time slice with the whole GPU as its share. Needs the stream's order held.
Outcome launch_slices(const Order& order, registry::Stream& stream, std::chrono::microseconds length);

}  // namespace elastic::launch
