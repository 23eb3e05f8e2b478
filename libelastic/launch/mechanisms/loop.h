#pragma once

#include "launch/mechanisms/order.h"

namespace elastic::launch {

/// The physical side of a loop launch, all but its job.
struct LoopFit {
  Reason refusal = Reason::none;
  const registry::Form* form = nullptr;
  device::Workers workers;
  registry::Shape physical;
};

LoopFit fit_loop(const Order& order, bool with_copied_constants = false);

/// Needs the stream's order held.
Outcome launch_loop(const Order& order, registry::Stream& stream);

}  // namespace elastic::launch
