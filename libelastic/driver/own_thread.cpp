#include "driver/own_thread.h"

#include <pthread.h>
#include <sys/prctl.h>

#include <csignal>
#include <thread>
#include <utility>

#include "driver/api.h"
#include "driver/deputy.h"
#include "support/log.h"

namespace elastic::driver {
namespace {

// Long enough for the compiler, whose destructors must not run under it.
constexpr std::chrono::seconds kLongestStep{30};
constexpr std::chrono::microseconds kTimerSlack{5};

class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

constinit thread_local bool detail::inside __attribute__((tls_model("initial-exec"))) = false;

bool OwnThread::wake() {
  const std::lock_guard lock(mutex_);
  if (stopping_) return false;
  woken_ = true;
  changed_.notify_all();
  if (running_) return true;
  try {
    const SignalsBlocked inherited;
    if (!deputy::start()) return false;
    std::thread(&OwnThread::run, this).detach();
    running_ = true;
  } catch (const std::exception& error) {
    stopping_ = true;
    log::warn_once("thread", concat("kernels run native: no thread could be started: ", error.what()));
  }
  return running_;
}

bool OwnThread::stop() {
  std::unique_lock lock(mutex_);
  if (std::exchange(stopping_, true)) return !running_;
  changed_.notify_all();
  return changed_.wait_for(lock, kLongestStep, [this] { return !running_; });
}

void OwnThread::run() {
  const Inside inside;
  pthread_setname_np(pthread_self(), name_);
  // The usual 50 us would be a tenth of the time that a launch takes to regrow.
  prctl(PR_SET_TIMERSLACK, std::chrono::nanoseconds(kTimerSlack).count());
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  api().cuThreadExchangeStreamCaptureMode(&mode);
  std::unique_lock lock(mutex_);
  try {
    while (!stopping_) {
      woken_ = false;
      lock.unlock();
      const Duration sleep = step_();
      lock.lock();
      const auto is_needed = [this] { return woken_ || stopping_; };
      if (sleep == kUntilWoken) {
        changed_.wait(lock, is_needed);
      } else {
        changed_.wait_for(lock, sleep, is_needed);
      }
    }
  } catch (const std::exception& error) {
    log::warn_once("thread", concat(name_, " stopped: ", error.what()));
    lock.lock();
  }
  stopping_ = true;
  running_ = false;
  changed_.notify_all();
}

}  // namespace elastic::driver
