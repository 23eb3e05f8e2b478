#pragma once

#include "launch/mechanisms/mechanism.h"

namespace elastic::launch {

/// What loops and slices have in common. A stream's kernels may differ, so each launch takes whichever its kernel has,
/// and the stream's longest kernel decides which of the two is offered.
class Rewriting final : public Mechanism {
 public:
  constexpr explicit Rewriting(Mode mode) : mode_(mode) {}

  Preparer::Readiness prepare(measure::Costs& costs, const std::shared_ptr<registry::Context>& context,
                              const Facilities& facilities) const override;
  std::optional<plan::Offer> offer(measure::Costs& costs) const override;
  Outcome launch(const AssignedLaunch& launch, const Facilities& facilities) const override;

 private:
  Mode mode_;
};

/// As a loop, or else in slices. Needs the stream's order held.
Outcome launch_rewritten(Order& order, registry::Stream& stream, StreamLocks::Hold& hold, const Facilities& facilities);

}  // namespace elastic::launch
