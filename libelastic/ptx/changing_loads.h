#pragma once

#include <vector>

#include "ptx/body.h"
#include "ptx/call_graph.h"
#include "ptx/control_flow.h"
#include "ptx/lane_bits.h"

namespace elastic::ptx {

/// Where a write may land between two threads' plain loads of one address, be it by a race or under a lock.
///
/// A block's warps run apart between its barriers. Anyone may write global memory meanwhile, through any pointer, and
/// the block itself may write shared memory. A warp's lanes load together, unless something that can make them take
/// turns has come since they last met.
struct ChangingLoads {
  std::vector<Index> steps;
  std::vector<Edge> onward;  ///< Between steps: what holds at the one holds at the other.
  /// By step: a volatile load of shared memory that nothing writes between the barriers around it is as a plain one.
  std::vector<bool> settled;

  bool is_settled(Index step) const { return step < settled.size() && settled[step]; }
};

/// `body` is the routine's own, or that with its registers split. For a warp it is left to the caller to add the warp
/// operations that only some lanes may reach: they make lanes take turns too.
ChangingLoads find_changing_loads(const CallGraph& calls, const Routine& routine, const Body& body,
                                  const ControlFlow& flow, Group group);

}  // namespace elastic::ptx
