#include "plan/room.h"

#include <cmath>

#include "plan/division.h"
#include "plan/trial_history.h"

namespace elastic::plan {
namespace {

constexpr double kLeastWorth = 0.96;
constexpr double kWorthLeavingNative = 0.75;  // Of the guests' wait.
constexpr double kFreeSms = 0.025;
constexpr std::size_t kMostTrials = 8;

class RoomSearch {
 public:
  RoomSearch(const Contest& contest, std::span<const Trial> trials)
      : contest_(contest), replay_(trials, kMostTrials), native_(native_plan(contest)) {}

  NextTrial run() {
    const Trial* baseline = replay_.measured(native_);
    if (baseline == nullptr) return replay_.step(native_);
    explore(*baseline);
    const Trial* leader = best_against(*baseline);
    if (leader == nullptr || replay_.wants_trial()) return replay_.step(leader == nullptr ? native_ : leader->plan);
    const Trial* thorough_baseline = replay_.measured(native_, true);
    const Trial* confirmed = replay_.measured(leader->plan, true);
    return replay_.step(replay_.wants_trial() || beats(*confirmed, *thorough_baseline) ? leader->plan : native_);
  }

 private:
  /// The tenants hold this part of each SM between them, and keep off some SMs altogether.
  Plan holding(double of_each, bool frees_sms) const {
    Division division = even_division(contest_, Division::Kind::shared_sms);
    for (double& part : division.parts) part *= of_each;
    Plan plan = to_plan(contest_, division);
    for (Assignment& assignment : plan) {
      if (!assignment.elastic) continue;
      assignment.leaves_room = true;
      if (frees_sms) assignment.share.sms = std::min(assignment.share.sms, all_but_a_few_sms(contest_.sms).sms);
    }
    return plan;
  }

  bool is_cheap(const Trial& trial, const Trial& baseline) const {
    return worth_of(contest_, trial.progress) >= kLeastWorth * worth_of(contest_, baseline.progress);
  }

  bool beats(const Trial& trial, const Trial& baseline) const {
    return is_cheap(trial, baseline) && baseline.wait != Wait::max() &&
           trial.wait < kWorthLeavingNative * baseline.wait;
  }

  /// Finds the least that keeps the tenants' speed. Free SMs help a guest whose blocks fit nowhere else.
  void explore(const Trial& baseline) {
    const auto suffices = [&](double of_each) {
      const Trial* trial = replay_.measured(holding(of_each, false));
      return trial != nullptr && is_cheap(*trial, baseline);
    };
    double least = 1;
    while (least > 0.125 && suffices(least / 2)) least /= 2;
    if (least == 1 && suffices(0.75)) least = 0.75;
    replay_.measured(holding(least, true));
  }

  const Trial* best_against(const Trial& baseline) const {
    const Trial* best = nullptr;
    for (const Trial& trial : replay_.trials()) {
      if (!trial.thorough && beats(trial, baseline) && (best == nullptr || trial.wait < best->wait)) best = &trial;
    }
    return best;
  }

  const Contest& contest_;
  TrialHistory replay_;
  Plan native_;
};

}  // namespace

device::Share all_but_a_few_sms(std::uint32_t gpu_sms) {
  const auto free = static_cast<std::uint32_t>(std::max(1L, std::lround(kFreeSms * gpu_sms)));
  return device::whole_gpu(gpu_sms > free ? gpu_sms - free : gpu_sms);
}

NextTrial search_room(const Contest& contest, std::span<const Trial> trials) {
  return RoomSearch(contest, trials).run();
}

}  // namespace elastic::plan
