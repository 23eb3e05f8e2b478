#include "schedule/trials.h"

#include <algorithm>
#include <cmath>

#include "support/log.h"

namespace elastic::schedule {
namespace {

using namespace std::chrono_literals;
using measure::GpuTime;

struct Length {
  std::size_t marks;
  GpuTime time;

  bool is_reached_by(const measure::Reading& reading) const {
    return reading.fewest_marks >= marks && reading.length >= time;
  }
};

constexpr Length kGlance{1, 2ms};
constexpr Length kShort{3, 5ms};
constexpr Length kThorough{6, 15ms};

// A glance is enough for a plan this far behind the best.
constexpr double kHopeless = 0.15;

// Of the time for which a bad plan is in force.
constexpr double kLikelyLoss = 0.25;

constexpr int kMostInterruptions = 4;
constexpr int kStarvedAfterRounds = 40;

}  // namespace

Trials::Trials(plan::Contest contest, GpuTime round, Budget& budget)
    : contest_(std::move(contest)), round_(round), budget_(budget), step_(plan::search(contest_, done_)) {}

bool Trials::advance(const std::optional<measure::Reading>& reading, registry::Clock::duration since_settled) {
  const bool was_running = running_;
  if (running_) {
    if (reading && is_conclusive(*reading)) {
      conclude(reading->progress, reading->length);
    } else if (since_settled > 100ms + kStarvedAfterRounds * round_) {
      conclude(reading ? reading->progress : plan::Progress(contest_.tenants.size()), since_settled);
    } else {
      return false;
    }
  }
  running_ = !is_over() && budget_.allows(risk_);
  return running_ || was_running;
}

bool Trials::is_conclusive(const measure::Reading& reading) const {
  if (step_.thorough) return kThorough.is_reached_by(reading);
  if (kShort.is_reached_by(reading)) return true;
  const double merit = plan::merit_of(reading.progress);
  return kGlance.is_reached_by(reading) && std::ranges::any_of(done_, [merit](const plan::Trial& trial) {
           return plan::merit_of(trial.progress) > merit + kHopeless;
         });
}

void Trials::conclude(plan::Progress progress, GpuTime length) {
  log::debug("trial of ", plan::describe(step_.trial), ":", plan::describe(progress), " over ",
             std::lround(length.count()), " us");
  done_.push_back({step_.trial, step_.thorough, std::move(progress)});
  // The first trial is native's. A plan is in force for about twice as long as it is measured.
  const double native = plan::throughput_of(done_.front().progress);
  if (native > 0) budget_.add(2 * length * (plan::throughput_of(done_.back().progress) / native - 1));
  if (done_.size() == 1) risk_ = kLikelyLoss * 2 * length;
  step_ = plan::search(contest_, done_);
  running_ = false;
  interruptions_ = 0;
}

void Trials::interrupt(registry::Clock::duration ran_for) {
  if (!running_) return;
  running_ = false;
  if (plan::is_native(step_.trial)) return;
  // Nobody knows what it lost.
  budget_.add(-GpuTime(ran_for) / 4);
  if (++interruptions_ == kMostInterruptions) conclude(plan::Progress(contest_.tenants.size()), {});
}

}  // namespace elastic::schedule
