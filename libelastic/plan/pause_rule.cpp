#include "plan/pause_rule.h"

#include <algorithm>
#include <cmath>

#include "plan/budget.h"

namespace elastic::plan {

void PauseRule::add(const Request& request, Duration target) {
  unended_ = 0;
  const bool pauses = stage_ != Stage::without;
  if (request.delay.has_value() != pauses || (pauses && !request.met_checkpoints)) return;
  if (stage_ == Stage::with) follow_target(request.length, target);
  per_kernel_[requests_++ % per_kernel_.size()] = request.length / request.kernels;
  if (requests_ % per_kernel_.size() != 0) return;
  std::ranges::sort(per_kernel_);
  conclude(per_kernel_[per_kernel_.size() / 2], request.end);
}

void PauseRule::add_unended(Time now) {
  if (stage_ != Stage::without && ++unended_ >= kRequestsPerTrial) back_off(now);
}

void PauseRule::add_gap(Duration gap) {
  longest_gap_ = std::max(gap, std::exp2(-1.0 / kRequestsOfTail) * longest_gap_);
}

void PauseRule::conclude(Duration per_kernel, Time now) {
  if (stage_ == Stage::without) {
    baseline_ = per_kernel;
    if (now >= backs_off_until_) enter(Stage::trial);
  } else if (stage_ == Stage::with) {
    if (requests_ >= kRequestsBetweenTrials || (per_kernel > baseline_ && delay_ == Duration())) enter(Stage::without);
  } else if (per_kernel < kWorthLeavingRoom * baseline_) {
    has_gained_ = true;
    backs_off_for_ = {};
    enter(Stage::with);
  } else if (requests_ > kRequestsPerTrial) {
    // The first few may still have met launches that were queued without checkpoints.
    back_off(now);
  }
}

void PauseRule::back_off(Time now) {
  has_gained_ = false;
  backs_off_for_ = next_back_off(backs_off_for_);
  backs_off_until_ = now + backs_off_for_;
  enter(Stage::without);
}

void PauseRule::enter(Stage stage) {
  stage_ = stage;
  requests_ = unended_ = 0;
  delay_ = {};
  longest_ = {};
}

void PauseRule::follow_target(Duration length, Duration target) {
  if (requests_ % kRequestsOfTail == 0) longest_ = {Duration(), longest_[0]};
  longest_[0] = std::max(longest_[0], length);
  const Duration aim = kAimOfTarget * target;
  // A request makes some progress before the pause too, so the delay must fall by more than the excess.
  delay_ +=
      length > aim ? 2 * (aim - length) : std::max(aim - std::ranges::max(longest_), Duration()) / kStepsTowardsTarget;
  delay_ = std::clamp(delay_, Duration(), aim);
}

const char* PauseRule::cause_of_miss() const {
  if (stage_ == Stage::with && delay_ > Duration()) return "some of its requests were much longer than those before";
  if (has_gained_) return "its requests take longer even while other work pauses";
  if (backs_off_for_ > Duration()) return "pausing other work does not shorten its requests";
  return stage_ == Stage::trial ? "no other work has paused for it yet" : "too few of its requests had several kernels";
}

}  // namespace elastic::plan
