#include "schedule/sampler.h"

#include <utility>

#include "support/log.h"

namespace elastic::schedule {

bool Sampler::start(const measure::Cupti& cupti, CUdevice device) {
  const std::lock_guard lock(mutex_);
  if (state_ == State::idle || state_ == State::finished) {
    cupti_ = &cupti;
    device_ = device;
    state_ = thread_.wake() ? State::starting : State::off;
  }
  return state_ == State::sampling || state_ == State::off;
}

std::optional<std::vector<measure::Sample>> Sampler::finish() {
  const std::lock_guard lock(mutex_);
  if (state_ == State::sampling && thread_.wake()) state_ = State::finishing;
  if (state_ == State::finishing) return std::nullopt;
  return std::exchange(samples_, {});
}

driver::OwnThread::Duration Sampler::step() {
  std::unique_lock lock(mutex_);
  if (session_) {
    state_ = State::finishing;
    lock.unlock();
    auto samples = session_->stop();
    if (!samples) log::info("no PM samples: ", samples.error().message);
    session_.reset();
    lock.lock();
    samples_ = samples ? *std::move(samples) : std::vector<measure::Sample>();
    state_ = State::finished;
    return driver::OwnThread::kUntilWoken;
  }
  if (state_ != State::starting) return driver::OwnThread::kUntilWoken;
  lock.unlock();
  auto started = measure::PmSession::start(*cupti_, device_);
  lock.lock();
  state_ = started ? State::sampling : State::off;
  if (!started) {
    log::info("no PM sampling: ", started.error().message);
    return driver::OwnThread::kUntilWoken;
  }
  session_ = *std::move(started);
  return std::chrono::seconds(1);
}

}  // namespace elastic::schedule
