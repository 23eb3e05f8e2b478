#include "plan/trials.h"

#include <algorithm>
#include <utility>

namespace elastic::plan {

Duration round_of(const Group& group) {
  Duration round{};
  for (const Profile& tenant : group.tenants) round += tenant.step;
  return round;
}

Trials::Trials(Group group, Budget& budget)
    : group_(std::move(group)), round_(round_of(group_)), budget_(budget), next_(search(group_, done_)) {}

bool Trials::advance(const Window& window, Duration since_settled) {
  const bool was_running = running_;
  if (running_) {
    const std::optional<Reading> reading = window.read();
    if (reading && is_conclusive(*reading)) {
      conclude(reading, reading->length);
    } else if (since_settled > patience(reading.has_value())) {
      conclude(reading ? *reading : window.estimate(since_settled), since_settled);
    } else {
      return false;
    }
  }
  running_ =
      !is_over() && budget_.allows(done_.empty() ? Duration() : kLikelyLoss * kInForcePerMeasured * done_[0].length);
  return running_ || was_running;
}

bool Trials::has_new_leader() {
  return next_.is_provisional && !is_native(next_.best) && std::exchange(leader_, next_.best) != next_.best;
}

SearchResult Trials::result() const {
  const Trial& fallback = latest_of(done_, fallback_plan(group_));
  return {latest_of(done_, next_.best), {throughput_of(fallback.progress), fallback.wait}, next_.is_provisional};
}

Duration Trials::patience(bool has_reading) const {
  if (group_.needs_room || done_.empty() || next_.thorough || has_reading)
    return (has_reading && group_.needs_room ? kPatienceWithLatency : kStarvedAfter) + kStarvedAfterRounds * round_;
  return kHopelessAfterRounds * round_ + kLongTrial * done_[0].length;
}

bool Trials::has_lasted(const TrialLength& length, const Reading& reading) const {
  const std::size_t steps = reading.length >= kLongTrial * length.time
                                ? std::max(kGlance.steps, length.steps / kLongTrial + 1)
                                : length.steps;
  return reading.fewest_steps >= steps && reading.length >= length.time &&
         (!group_.needs_room || reading.waits >= length.waits);
}

bool Trials::is_conclusive(const Reading& reading) const {
  if (next_.thorough) return has_lasted(kThorough, reading);
  return has_lasted(kShort, reading) || (has_lasted(kGlance, reading) && is_hopeless(reading));
}

bool Trials::is_hopeless(const Reading& reading) const {
  if (group_.needs_room && !done_.empty() && reading.wait > kHopelessWait * done_.front().wait) return true;
  const double merit = merit_of(group_, reading.progress);
  return std::ranges::any_of(done_,
                             [&](const Trial& trial) { return merit_of(group_, trial.progress) > merit + kHopeless; });
}

void Trials::conclude(const std::optional<Reading>& reading, Duration length) {
  done_.push_back({next_.trial, next_.thorough, reading ? reading->progress : Progress(group_.tenants.size()),
                   reading && reading->waits > 0 ? reading->wait : Duration::max(), length});
  // The first trial is the fallback's.
  const double native = throughput_of(done_.front().progress);
  if (reading && native > 0)
    budget_.add(kInForcePerMeasured * length * (throughput_of(reading->progress) / native - 1));
  next_ = search(group_, done_);
  running_ = false;
  interruptions_ = 0;
}

void Trials::interrupt(Duration ran_for) {
  if (!std::exchange(running_, false) || (is_native(next_.trial) && !next_.thorough)) return;
  // Nobody knows what it lost.
  if (!next_.thorough) budget_.add(-kLikelyLoss * ran_for);
  if (++interruptions_ < kMostInterruptions) return;
  if (!next_.thorough) return abandon();
  // A finalist's short trial must do.
  const Trial& earlier = latest_of(done_, next_.trial);
  conclude(
      Reading{.progress = earlier.progress, .waits = earlier.wait == Duration::max() ? 0U : 1U, .wait = earlier.wait},
      {});
}

}  // namespace elastic::plan
