#pragma once

#include <optional>

#include "ptx/body.h"
#include "ptx/control_flow.h"

namespace elastic::ptx {

/// A loop that ends when its compare-and-swap succeeds, and otherwise tries again with the value that it last read.
/// It repeats only because another thread made progress, so it does not wait.
struct SwapRetry {
  Index after = kNone;           ///< The block where success leads.
  const Step* reload = nullptr;  ///< The load that gives the expected value, unless the swap itself does.
};

std::optional<SwapRetry> find_swap_retry(const Body& body, const ControlFlow& flow, const Step& swap);

}  // namespace elastic::ptx
