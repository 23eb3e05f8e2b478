#pragma once

#include <memory>
#include <span>
#include <vector>

#include "launch/graphs/branch_shares.h"
#include "launch/load/preparer.h"
#include "plan/commands.h"

namespace elastic::schedule {

/// Turns one graph's replays into profiles and steps of its branches. They end together, so each has an equal part of a
/// replay's work.
class GraphProfile {
 public:
  explicit GraphProfile(const std::shared_ptr<launch::BranchShares>& graph);

  bool is_destroyed() const { return graph_.expired(); }
  /// Adds the branches if there is news of them.
  void report(registry::Clock::time_point now, bool is_frozen, std::vector<plan::Tenant>& tenants);
  /// Takes a command for each branch.
  void follow(std::span<const plan::Command> commands, launch::Preparer& preparer);
  const std::vector<plan::TenantSketch>& sketches() const { return sketches_; }

  /// Empty while the graph is not replayed.
  std::optional<plan::Duration> wake_after() const { return is_replayed_ ? std::optional(wake_after_) : std::nullopt; }
  void wake(registry::Clock::time_point now) {
    is_replayed_ = true;
    replayed_at_ = now;
  }

 private:
  void survey(const launch::BranchShares& graph, const launch::BranchShares::Lap& lap);
  void prepare(const launch::BranchShares& graph, std::uint32_t serial, launch::Preparer& preparer);

  std::weak_ptr<launch::BranchShares> graph_;
  std::vector<plan::Tenant> branches_;
  std::vector<plan::TenantSketch> sketches_;
  launch::BranchShares::Setting setting_;

  std::vector<measure::GpuTime> native_laps_;
  std::uint64_t replays_before_survey_ = 0;
  std::uint32_t surveys_ = 0;
  plan::Time clock_{};

  std::uint64_t replays_ = 0;
  bool is_replayed_ = false;
  registry::Clock::time_point replayed_at_;
  plan::Duration wake_after_ = plan::kTurn;
};

}  // namespace elastic::schedule
