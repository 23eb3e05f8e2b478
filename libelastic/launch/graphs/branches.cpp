#include "launch/graphs/branches.h"

#include <algorithm>

namespace elastic::launch {
namespace {

bool takes_part(const KernelNode& node) { return node.enabled && node.ordinal && node.is_large(); }

bool precedes(const KernelNode& first, const KernelNode& second) {
  return first.ordinal && second.ancestors[*first.ordinal];
}

}  // namespace

Branches find_branches(std::span<const KernelNode> nodes) {
  std::vector<const KernelNode*> large;
  for (const KernelNode& node : nodes) {
    if (takes_part(node)) large.push_back(&node);
  }
  Branches branches{.of_node = std::vector<std::optional<std::size_t>>(nodes.size())};
  std::vector<const KernelNode*> tails;
  for (const KernelNode* node : large) {
    const auto runs_beside = [node](const KernelNode* other) {
      return other != node && !precedes(*other, *node) && !precedes(*node, *other);
    };
    if (std::ranges::none_of(large, runs_beside)) continue;
    // After a join any chain may go on. One of the same kernel is the likeliest to want the same share.
    const auto leads_here = [node](const KernelNode* tail) { return precedes(*tail, *node); };
    auto chain = std::ranges::find_if(
        tails, [&](const KernelNode* tail) { return leads_here(tail) && tail->kernel == node->kernel; });
    if (chain == tails.end()) chain = std::ranges::find_if(tails, leads_here);
    if (chain == tails.end()) chain = tails.insert(chain, node);
    if (tails.size() > kMostBranches) return {.of_node = decltype(Branches::of_node)(nodes.size())};
    *chain = node;
    branches.of_node[static_cast<std::size_t>(node - nodes.data())] = static_cast<std::size_t>(chain - tails.begin());
  }
  branches.count = tails.size();
  return branches;
}

}  // namespace elastic::launch
