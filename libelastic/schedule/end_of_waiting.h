#pragma once

#include <algorithm>
#include <utility>

#include "driver/api.h"
#include "schedule/services.h"

namespace elastic::schedule {

/// Finds out when all the work that may wait has ended, so that one host function does not rule out partitions for
/// good. It asks more and more seldom, since such work may never end, or keep coming back.
class EndOfWaiting {
 public:
  /// In each turn. These need the context current.
  void look(registry::Context& context, const Services& services, registry::Clock::time_point now) {
    registry::WaitingWork& work = *context.waiting_work;
    const int turns_at_gate = std::exchange(turns_at_gate_, 0);
    if (all_work_ != nullptr) {
      const CUresult status = driver::api().cuEventQuery(all_work_);
      if (status == CUDA_SUCCESS) work.finished = covered_;
      if (status != CUDA_ERROR_NOT_READY || now - asked_at_ > kPatience) stop_asking();
      return;
    }
    const std::uint64_t submitted = work.submitted;
    if (submitted == work.finished || work.is_endless || now - std::max(asked_at_, work.submitted_at.load()) < quiet_)
      return;
    if (services.registry.contexts().size() != 1) return;
    if (!services.gate.is_clear()) {
      turns_at_gate_ = (turns_at_gate + 1) % kMostTurnsAtGate;
      return;
    }
    asked_at_ = now;
    covered_ = submitted;
    quiet_ = std::min<registry::Clock::duration>(2 * quiet_, kLongestQuiet);
    if (!driver::record_all_work(context.handle, all_work_)) stop_asking();
  }

  /// Also while it waits for a moment in which no call is passing the gate.
  bool is_asking() const { return all_work_ != nullptr || turns_at_gate_ != 0; }

 private:
  void stop_asking() {
    if (all_work_ != nullptr) driver::forget_all_work(all_work_);
  }

  static constexpr std::chrono::milliseconds kPatience{500};
  static constexpr std::chrono::seconds kLongestQuiet{64};
  static constexpr int kMostTurnsAtGate = 50;

  CUevent all_work_ = nullptr;
  int turns_at_gate_ = 0;
  std::uint64_t covered_ = 0;  ///< The submissions that came before it.
  registry::Clock::time_point asked_at_;
  registry::Clock::duration quiet_ = registry::kAloneAfter;
};

}  // namespace elastic::schedule
