#include "plan/trials.h"

#include <algorithm>
#include <utility>

#include "plan/scoring.h"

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
    if (since_settled == Duration()) gain_ = {};
    // Room for latency tenants may cost throughput, and is tried for as long as their requests take to come.
    const bool loses_too_much = !group_.needs_room && gain_ < -most_loss();
    if (reading && is_conclusive(*reading)) {
      conclude(reading, reading->length);
    } else if (loses_too_much || since_settled > patience(reading.has_value())) {
      conclude(reading ? *reading : window.estimate(since_settled), since_settled);
    } else if (!group_.needs_room && !is_native(plan()) && !budget_.allows(-kOverdraft - 2 * round_)) {
      // A tenant with a short queue takes its share at once, and may wait long for another's launches to take theirs.
      interrupt();
    } else {
      return false;
    }
  }
  running_ = !is_over() && (is_native(next_.trial) || budget_.allows(risk()));
  return running_ || was_running;
}

Duration Trials::risk() const {
  if (done_.empty()) return {};
  const std::vector<SmRange> partitions = partitions_of(next_.trial);
  const bool are_made = partitions.empty() || std::ranges::any_of(done_, [&](const Trial& trial) {
                          return partitions_of(trial.plan) == partitions;
                        });
  return kLikelyLoss * done_[0].length + (are_made ? Duration() : kCostOfPartition);
}

void Trials::account(Duration work, Duration elapsed) {
  // The first trial is the fallback's.
  const double usual = done_.empty() ? 0 : throughput_of(done_[0].progress);
  aftermath_ -= elapsed;
  if (usual <= 0) return;
  if (aftermath_ < Duration() && (!running_ || plan() == done_[0].plan)) {
    // What the best plan so far gives up for fairness must not keep the search from ending.
    const auto best = std::ranges::find(done_, next_.best, &Trial::plan);
    if (!running_ && best != done_.end())
      budget_.add(elapsed * std::max(0.0, throughput_of(best->progress) / usual - 1));
    return;
  }
  // No plan makes all tenants stand still for longer. A capture, a copy or a stopped process does.
  const Duration gain = std::max(work / usual - elapsed, -most_loss());
  budget_.add(gain);
  gain_ += gain;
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
  const bool has_long_step = !group_.needs_room && reading.fewest_steps > 0 && reading.length >= kThorough.time;
  return has_lasted(kShort, reading) || ((has_long_step || has_lasted(kGlance, reading)) && is_hopeless(reading));
}

bool Trials::is_hopeless(const Reading& reading) const {
  if (group_.needs_room && !done_.empty() && reading.wait > kHopelessWait * done_.front().wait) return true;
  const double merit = merit_of(group_, in_step(group_, reading.progress));
  return std::ranges::any_of(done_,
                             [&](const Trial& trial) { return merit_of(group_, trial.progress) > merit + kHopeless; });
}

/// A thread that waits for the slower of two tenants does not refill the other's queue. Until that is empty, a trial
/// shows more than can last. Among more tenants, the slowest of a short trial is so by chance.
bool Trials::shows_tie(const Trial& trial) const {
  if (group_.demand.size() != 2 || trial.queued.empty() || done_[0].queued.empty()) return false;
  const std::size_t ahead = trial.progress[1] / group_.demand[1] > trial.progress[0] / group_.demand[0] ? 1 : 0;
  return trial.queued[ahead] < kShrunkQueue * done_[0].queued[ahead];
}

void Trials::conclude(const std::optional<Reading>& reading, Duration length) {
  const std::size_t count = group_.tenants.size();
  const bool has_looks = reading && !reading->busy.empty();
  done_.push_back({next_.trial, next_.thorough, reading ? reading->progress : Progress(count),
                   reading && reading->waits > 0 ? reading->wait : Duration::max(), length,
                   has_looks ? reading->busy : std::vector<double>(count, 1),
                   has_looks ? reading->queued : std::vector<double>()});
  const bool ties = !group_.is_tied && shows_tie(done_.back());
  group_.is_tied = group_.is_tied || ties;
  for (Trial& trial : done_) {
    if (!group_.is_tied || !trial.untied.empty()) continue;
    trial.untied = trial.progress;
    // Natively, what one does not use goes to the other.
    trial.progress =
        is_native(trial.plan) ? by_demand(group_, throughput_of(trial.untied)) : in_step(group_, trial.untied);
  }
  // One of them has time to spare, and the trials that are to give it to the other need an advance.
  if (const double usual = throughput_of(done_[0].progress); ties && usual > 0)
    budget_.add(advance_period(group_) * std::max(0.0, speed_in_balance(group_, done_.back()) / usual - 1));
  aftermath_ = next_.trial == done_[0].plan ? Duration() : length;
  gain_ = {};
  next_ = search(group_, done_);
  running_ = false;
  interruptions_ = 0;
}

void Trials::interrupt() {
  if (!std::exchange(running_, false) || (is_native(next_.trial) && !next_.thorough)) return;
  if (++interruptions_ < kMostInterruptions) return;
  if (!next_.thorough) return abandon();
  // A finalist's short trial must do.
  const Trial& earlier = latest_of(done_, next_.trial);
  conclude(
      Reading{.progress = earlier.progress, .waits = earlier.wait == Duration::max() ? 0U : 1U, .wait = earlier.wait},
      {});
}

}  // namespace elastic::plan
