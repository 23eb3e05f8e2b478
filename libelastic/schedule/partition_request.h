#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "launch/load/preparer.h"
#include "plan/snapshot.h"

namespace elastic::schedule {

/// Keeps asking for the partitions of a context's assignments. Groups that come and go may keep replacing each other's,
/// so the gate closes only while the planner's budget has credit.
class PartitionRequest {
 public:
  PartitionRequest(std::shared_ptr<registry::Context> context, launch::Preparer& preparer)
      : context_(std::move(context)), preparer_(preparer) {}

  /// `round` is the time in which each of the streams does a step.
  void renew(std::vector<plan::SmRange> partitions, registry::Clock::time_point now, plan::Duration round,
             bool has_credit) {
    using Readiness = launch::Preparer::Readiness;
    if (partitions != partitions_) {
      if (setup_ == plan::Setup::pending || setup_ == plan::Setup::overdue) preparer_.withdraw_partitions(context_);
      allowed_at_.reset();
      partitions_ = std::move(partitions);
    }
    const bool may_close = allowed_at_ || has_credit;
    const Readiness readiness =
        partitions_.empty() ? Readiness::ready : preparer_.request_partitions(context_, partitions_, may_close);
    if (readiness != Readiness::pending) {
      allowed_at_.reset();
      setup_ = readiness == Readiness::ready ? plan::Setup::ready : plan::Setup::refused;
      return;
    }
    if (may_close && !allowed_at_) allowed_at_ = now;
    // The GPU may never drain, or graphs may never let go of the other partitions.
    const bool is_overdue = allowed_at_ && now - *allowed_at_ > kPatience + kPatienceInRounds * round;
    setup_ = is_overdue ? plan::Setup::overdue : plan::Setup::pending;
  }

  plan::Setup setup() const { return setup_; }

 private:
  static constexpr std::chrono::milliseconds kPatience{200};
  static constexpr int kPatienceInRounds = 8;

  std::shared_ptr<registry::Context> context_;
  launch::Preparer& preparer_;
  std::vector<plan::SmRange> partitions_;
  plan::Setup setup_ = plan::Setup::ready;
  std::optional<registry::Clock::time_point> allowed_at_;
};

}  // namespace elastic::schedule
