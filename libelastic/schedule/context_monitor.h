#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "plan/planner.h"
#include "schedule/end_of_waiting.h"
#include "schedule/graph_profile.h"
#include "schedule/stream_monitor.h"

namespace elastic::schedule {

/// One context's turns: it builds a snapshot of the tenants, has the planner decide, and hands out the commands.
/// Everything here needs Registry::lifetimes() held.
class ContextMonitor {
 public:
  ContextMonitor(std::shared_ptr<registry::Context> context, const Services& services);

  void watch(const std::shared_ptr<launch::BranchShares>& graph);
  /// Returns how soon it wants its next turn, or nothing if its streams are alone again and no graph is followed.
  std::optional<plan::Duration> take_turn();

  const registry::Context& context() const { return *context_; }

 private:
  plan::Commands decide(registry::Clock::time_point now, const std::vector<plan::Tenant>& streams);
  plan::StoredPlan sketch_of(const plan::Membership& membership, const plan::Group& group);
  void recall(const plan::Recall& recall);
  void explain(const plan::Explain& explanation);
  std::optional<plan::Duration> command_graphs(std::span<const plan::Command> commands);

  std::shared_ptr<registry::Context> context_;
  const Services& services_;
  const plan::Resources sm_;
  plan::Planner planner_;
  std::vector<plan::Reply> replies_;
  std::optional<registry::Clock::time_point> unusable_since_;
  bool has_told_of_capture_ = false;
  bool has_told_of_failure_ = false;

  EndOfWaiting end_of_waiting_;
  PeerLink peer_link_;
  StreamMonitor streams_;
  std::map<std::uint64_t, GraphProfile> graphs_;
};

}  // namespace elastic::schedule
