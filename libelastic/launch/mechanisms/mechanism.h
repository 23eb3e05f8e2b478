#pragma once

#include <memory>
#include <optional>

#include "launch/gate/place.h"
#include "launch/gate/stream_locks.h"
#include "launch/load/preparer.h"
#include "launch/mechanisms/order.h"
#include "measure/costs.h"
#include "plan/profile.h"
#include "support/options.h"

namespace elastic::launch {

/// What any mechanism may use.
struct Facilities {
  const Options& options;
  Preparer& preparer;
};

/// A caught launch of a stream that has an assignment. The stream's order is held.
struct AssignedLaunch {
  const Call& call;
  registry::Stream& stream;
  registry::Kernel& kernel;
  StreamLocks::Hold& hold;
  const Place& place;
  plan::Assignment& assignment;  ///< The mechanism clears it if it is not in force yet.
};

/// A way to give a tenant a share. It has no state of its own.
class Mechanism {
 public:
  /// Asks for what these kernels need, which comes in the background. It is asked again while that is pending.
  virtual Preparer::Readiness prepare(measure::Costs& costs, const std::shared_ptr<registry::Context>& context,
                                      const Facilities& facilities) const = 0;
  /// Once it is ready.
  virtual std::optional<plan::Offer> offer(measure::Costs& costs) const = 0;
  /// If it declines, the program's own launch follows.
  virtual Outcome launch(const AssignedLaunch& launch, const Facilities& facilities) const = 0;

 protected:
  ~Mechanism() = default;
};

namespace mechanisms {
#define ELASTIC_DECLARE(name, divides) const Mechanism& name();
ELASTIC_MECHANISMS(ELASTIC_DECLARE)
#undef ELASTIC_DECLARE
}  // namespace mechanisms

/// For any mode but native.
inline const Mechanism& mechanism_of(Mode mode) {
#define ELASTIC_ADDRESS(name, divides) mechanisms::name,
  static constexpr std::array kAll = {ELASTIC_MECHANISMS(ELASTIC_ADDRESS)};
#undef ELASTIC_ADDRESS
  return kAll[static_cast<std::size_t>(mode) - 1]();
}

}  // namespace elastic::launch
