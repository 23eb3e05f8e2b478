#pragma once

#include <array>
#include <span>
#include <vector>

#include "ptx/call_graph.h"
#include "ptx/uniformity.h"

namespace elastic::ptx {

/// Finds barriers and warp operations that rely on a thread's exit to stop waiting for it.
class DivergentExits {
 public:
  explicit DivergentExits(CallGraph& calls) : calls_(calls) {}

  /// Looks at barriers for a block, and at warp operations for a warp. `routines` is a kernel and all that it reaches.
  bool may_occur(std::span<const Index> routines, Group group);

 private:
  /// By routine.
  struct Summaries {
    std::vector<bool> is_done;
    std::vector<Causes> results;
    std::vector<Causes> hazards;  ///< What would let some threads pass by a step that waits for them.
  };

  void summarise(Index index, Group group, Summaries& summaries);

  CallGraph& calls_;
  std::array<Summaries, kGroups> summaries_;
};

}  // namespace elastic::ptx
