#include "schedule/profiler.h"

#include "support/log.h"

namespace elastic::schedule {

void Profiler::open_if_wanted() {
  if (state_ != State::wanted) return;
  if (measure::Cupti::has_other_client()) {
    log::info("CUPTI is left to the program or its profiler");
    state_ = State::off;
    return;
  }
  if (!cupti_) {
    auto opened = measure::Cupti::open(driver_version_);
    if (!opened) return give_up(opened.error());
    cupti_ = *std::move(opened);
    log::debug("CUPTI is loaded");
  }
  state_ = State::idle;
}

Profiler::Start Profiler::start(registry::Context& context, bool with_samples) {
  if (state_ == State::off) return Start::never;
  if (state_ == State::unwanted) state_ = State::wanted;
  if (state_ != State::idle || (with_samples && !sampler_.start(*cupti_, context.gpu.device))) return Start::later;
  // Another client may come at any time, so each window begins with a new look for one.
  state_ = State::unwanted;
  if (registry::Clock::now() < drain_.resting_until()) return Start::never;
  drain_.run(context, [this] {
    if (const auto started = cupti_->start()) {
      state_ = State::recording;
    } else {
      give_up(started.error());
    }
  });
  return state_ == State::recording ? Start::recording : Start::never;
}

std::vector<measure::KernelRecord> Profiler::stop() {
  if (state_ != State::recording) return {};
  state_ = State::unwanted;
  return cupti_->stop();
}

void Profiler::shut_down() {
  stop();
  sampler_.stop();
}

void Profiler::give_up(const Error& error) {
  log::warn_once("CUPTI", concat(error.message, "; profiles come from function attributes instead"));
  state_ = State::off;
}

}  // namespace elastic::schedule
