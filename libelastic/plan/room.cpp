#include "plan/room.h"

#include <cmath>

#include "plan/division.h"
#include "plan/trial_history.h"

namespace elastic::plan {
namespace {

class RoomSearch {
 public:
  RoomSearch(const Group& group, std::span<const Trial> trials)
      : group_(group), history_(trials, kMostTrialsOfRoom), native_(native_plan(group)) {}

  NextTrial run() {
    const Trial* baseline = history_.measured(native_);
    if (baseline == nullptr) return history_.step(native_);
    explore(*baseline);
    const Trial* leader = best_against(*baseline);
    if (leader == nullptr || history_.wants_trial()) return history_.step(leader == nullptr ? native_ : leader->plan);
    const Trial* thorough_baseline = history_.measured(native_, true);
    const Trial* confirmed = history_.measured(leader->plan, true);
    return history_.step(history_.wants_trial() || beats(*confirmed, *thorough_baseline) ? leader->plan : native_);
  }

 private:
  /// The tenants hold this part of each SM between them, and keep off some SMs altogether.
  Plan holding(double of_each, bool frees_sms) const {
    Division division = even_division(group_, Division::Kind::shared_sms);
    for (double& part : division.parts) part *= of_each;
    Plan plan = to_plan(group_, division);
    for (Assignment& assignment : plan) {
      if (!assignment.is_elastic()) continue;
      assignment.leaves_room = true;
      if (frees_sms) assignment.share.sms = std::min(assignment.share.sms, all_but_a_few_sms(group_.sms).sms);
    }
    return plan;
  }

  bool is_cheap(const Trial& trial, const Trial& baseline) const {
    return worth_of(group_, trial.progress) >= kLeastSpeedWithRoom * worth_of(group_, baseline.progress);
  }

  bool beats(const Trial& trial, const Trial& baseline) const {
    return is_cheap(trial, baseline) && baseline.wait != Duration::max() &&
           trial.wait < kWorthLeavingRoom * baseline.wait;
  }

  /// Finds the least that keeps the tenants' speed. Free SMs help a latency tenant whose blocks fit nowhere else.
  void explore(const Trial& baseline) {
    const auto suffices = [&](double of_each) {
      const Trial* trial = history_.measured(holding(of_each, false));
      return trial != nullptr && is_cheap(*trial, baseline);
    };
    double least = 1;
    while (least > 0.125 && suffices(least / 2)) least /= 2;
    if (least == 1 && suffices(0.75)) least = 0.75;
    history_.measured(holding(least, true));
  }

  const Trial* best_against(const Trial& baseline) const {
    const Trial* best = nullptr;
    for (const Trial& trial : history_.trials()) {
      if (!trial.thorough && beats(trial, baseline) && (best == nullptr || trial.wait < best->wait)) best = &trial;
    }
    return best;
  }

  const Group& group_;
  TrialHistory history_;
  Plan native_;
};

}  // namespace

device::Share all_but_a_few_sms(std::uint32_t gpu_sms) {
  const auto free = static_cast<std::uint32_t>(std::max(1L, std::lround(kFreeSms * gpu_sms)));
  return device::whole_gpu(gpu_sms > free ? gpu_sms - free : gpu_sms);
}

NextTrial search_room(const Group& group, std::span<const Trial> trials) { return RoomSearch(group, trials).run(); }

}  // namespace elastic::plan
