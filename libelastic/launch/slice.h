#pragma once

#include <chrono>

#include "launch/order.h"

namespace elastic::launch {

struct SliceSettings {
  std::chrono::microseconds length{};  ///< Of a time slice with the whole GPU as its share.
  bool may_use_side_stream = false;
};

/// Needs the stream's order held.
Outcome launch_slices(const Order& order, registry::Stream& stream, const SliceSettings& settings);

}  // namespace elastic::launch
