#include "schedule/trials.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/log.h"

namespace elastic::schedule {
namespace {

using namespace std::chrono_literals;
using measure::GpuTime;

constexpr int kLongWindow = 3;

struct Length {
  std::size_t marks;
  GpuTime time;
  std::size_t waits;  ///< If there are guests.

  bool is_reached_by(const measure::Reading& reading, const plan::Contest& contest) const {
    // Long launches differ little from one to the next.
    const std::size_t enough = reading.length >= kLongWindow * time ? marks / 3 + 1 : marks;
    return reading.fewest_marks >= enough && reading.length >= time && (!contest.has_guests || reading.waits >= waits);
  }
};

constexpr Length kGlance{1, 2ms, 2};
constexpr Length kShort{3, 5ms, 8};
constexpr Length kThorough{6, 15ms, 24};

// A glance is enough for a plan this far behind the best.
constexpr double kHopeless = 0.15;

// Of the time for which a bad plan is in force.
constexpr double kLikelyLoss = 0.25;

constexpr int kMostInterruptions = 4;
constexpr int kStarvedAfterRounds = 40;
constexpr int kHopelessAfterRounds = 8;
constexpr GpuTime kStarvedAfter = 100ms;
constexpr GpuTime kPatienceWithGuests = 5s;

measure::Reading reading_of(const plan::Trial& trial) {
  return {.progress = trial.progress, .waits = trial.wait == plan::Wait::max() ? 0U : 1U, .wait = trial.wait};
}

}  // namespace

Trials::Trials(plan::Contest contest, GpuTime round, Budget& budget)
    : contest_(std::move(contest)), round_(round), budget_(budget), step_(plan::search(contest_, done_)) {}

bool Trials::advance(const measure::Window& window, registry::Clock::duration since_settled) {
  const bool was_running = running_;
  if (running_) {
    const std::optional<measure::Reading> reading = window.read();
    if (reading && is_conclusive(*reading)) {
      conclude(reading, reading->length);
    } else if (since_settled > patience(reading.has_value())) {
      conclude(reading ? *reading : window.estimate(since_settled), since_settled);
    } else {
      return false;
    }
  }
  running_ = !is_over() && budget_.allows(kLikelyLoss * 2 * first_length_);
  return running_ || was_running;
}

bool Trials::has_new_leader() {
  return step_.is_provisional && !plan::is_native(step_.best) && std::exchange(leader_, step_.best) != step_.best;
}

plan::SearchResult Trials::verdict() const {
  const plan::Trial& fallback = latest_of(plan::fallback_plan(contest_));
  return {latest_of(step_.best), {plan::throughput_of(fallback.progress), fallback.wait}, step_.is_provisional};
}

GpuTime Trials::patience(bool has_reading) const {
  if (contest_.has_guests || done_.empty() || step_.thorough || has_reading)
    return (has_reading && contest_.has_guests ? kPatienceWithGuests : kStarvedAfter) + kStarvedAfterRounds * round_;
  return kHopelessAfterRounds * round_ + 3 * first_length_;
}

bool Trials::is_conclusive(const measure::Reading& reading) const {
  if (step_.thorough) return kThorough.is_reached_by(reading, contest_);
  return kShort.is_reached_by(reading, contest_) || (kGlance.is_reached_by(reading, contest_) && is_hopeless(reading));
}

bool Trials::is_hopeless(const measure::Reading& reading) const {
  if (contest_.has_guests && !done_.empty() && reading.wait > 2 * done_.front().wait) return true;
  const double merit = plan::merit_of(contest_, reading.progress);
  return std::ranges::any_of(
      done_, [&](const plan::Trial& trial) { return plan::merit_of(contest_, trial.progress) > merit + kHopeless; });
}

void Trials::conclude(const std::optional<measure::Reading>& reading, GpuTime length) {
  plan::Trial trial{step_.trial, step_.thorough, reading ? reading->progress : plan::Progress(contest_.tenants.size())};
  const bool has_waits = reading && reading->waits > 0;
  if (has_waits) trial.wait = reading->wait;
  log::debug("trial of ", plan::describe(trial.plan), ":", plan::describe(trial.progress), " over ",
             std::lround(length.count()), " us",
             has_waits ? concat("; guests wait ", std::lround(trial.wait.count()), " us") : "");
  done_.push_back(std::move(trial));
  // The first trial is the fallback's. A plan is in force for about twice as long as it is measured.
  const double native = plan::throughput_of(done_.front().progress);
  if (reading && native > 0) budget_.add(2 * length * (plan::throughput_of(reading->progress) / native - 1));
  if (done_.size() == 1) first_length_ = length;
  step_ = plan::search(contest_, done_);
  running_ = false;
  interruptions_ = 0;
}

void Trials::abandon() { conclude(std::nullopt, {}); }

void Trials::interrupt(registry::Clock::duration ran_for) {
  if (!running_) return;
  running_ = false;
  if (plan::is_native(step_.trial) && !step_.thorough) return;
  // Nobody knows what it lost.
  if (!step_.thorough) budget_.add(-GpuTime(ran_for) / 4);
  if (++interruptions_ < kMostInterruptions) return;
  // The streams may never stay together for long enough, and then a finalist's short trial must do.
  conclude(step_.thorough ? std::optional(reading_of(latest_of(step_.trial))) : std::nullopt, {});
}

}  // namespace elastic::schedule
