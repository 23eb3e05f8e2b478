#pragma once

#include <memory>
#include <utility>

#include "launch/load/preparer.h"
#include "schedule/budget.h"

namespace elastic::schedule {

/// Keeps asking for the partitions of a rivalry's plan. Rivalries that come and go may keep replacing each other's, so
/// the budget pays for each closing of the gate.
class PartitionRequest {
 public:
  PartitionRequest(std::shared_ptr<registry::Context> context, launch::Preparer& preparer, Budget& budget)
      : context_(std::move(context)), preparer_(preparer), budget_(budget) {}

  /// False if they can never be had.
  bool renew(const plan::Plan& plan, registry::Clock::time_point now) {
    using Readiness = launch::Preparer::Readiness;
    const std::vector<device::Share> partitions = plan::partitions_of(plan);
    if (partitions.empty()) {
      withdraw();
      return true;
    }
    const bool may_close = is_paid_ || budget_.allows();
    const Readiness readiness = preparer_.request_partitions(context_, partitions, may_close);
    is_pending_ = readiness == Readiness::pending;
    if (!std::exchange(is_paid_, is_pending_ && may_close) && is_paid_) {
      budget_.add(-kCost);
      paid_at_ = now;
    }
    return readiness != Readiness::never;
  }

  void withdraw() {
    if (std::exchange(is_pending_, false)) preparer_.withdraw_partitions(context_);
    is_paid_ = false;
  }

  bool is_pending() const { return is_pending_; }
  /// The GPU may never drain, or graphs may never let go of the other partitions. `round` is as for Trials.
  bool is_overdue(registry::Clock::time_point now, measure::GpuTime round) const {
    return is_paid_ && now - paid_at_ > kPatience + kPatienceInRounds * round;
  }

 private:
  static constexpr std::chrono::milliseconds kCost{4};
  static constexpr std::chrono::milliseconds kPatience{200};
  static constexpr int kPatienceInRounds = 8;

  std::shared_ptr<registry::Context> context_;
  launch::Preparer& preparer_;
  Budget& budget_;
  bool is_pending_ = false;
  bool is_paid_ = false;
  registry::Clock::time_point paid_at_;
};

}  // namespace elastic::schedule
