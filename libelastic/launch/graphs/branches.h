#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "launch/graphs/outline.h"

namespace elastic::launch {

inline constexpr std::size_t kMostBranches = 4;

/// Chains of large nodes that run beside one another.
struct Branches {
  std::vector<std::optional<std::size_t>> of_node;  ///< Empty for a node that meets no other large one.
  std::size_t count = 0;                            ///< 0 also if there are too many.
};

Branches find_branches(std::span<const KernelNode> nodes);

}  // namespace elastic::launch
