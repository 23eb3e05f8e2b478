#include "driver/own_thread.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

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

void OwnThread::end_sleep() {
  // Even if it is set already: a signal handler may have interrupted whoever set it.
  woken_ = 1;
  ::syscall(SYS_futex, &woken_, FUTEX_WAKE_PRIVATE, 1);
}

bool OwnThread::wake() {
  if (stopping_) return false;
  end_sleep();
  if (running_) return true;
  const std::lock_guard lock(mutex_);
  if (stopping_ || running_) return !stopping_;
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
  if (stopping_.exchange(true)) return !running_;
  end_sleep();
  return ended_.wait_for(lock, kLongestStep, [this] { return !running_; });
}

void OwnThread::run() {
  const Inside inside;
  pthread_setname_np(pthread_self(), name_);
  // The usual 50 us would be a tenth of the time that a launch takes to regrow.
  prctl(PR_SET_TIMERSLACK, std::chrono::nanoseconds(kTimerSlack).count());
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  api().cuThreadExchangeStreamCaptureMode(&mode);
  try {
    for (woken_.exchange(0); !stopping_; woken_.exchange(0)) {
      const std::chrono::nanoseconds sleep = std::max(step_(), Duration());
      const timespec timeout{sleep / std::chrono::seconds(1), (sleep % std::chrono::seconds(1)).count()};
      ::syscall(SYS_futex, &woken_, FUTEX_WAIT_PRIVATE, 0, sleep == kUntilWoken ? nullptr : &timeout);
    }
  } catch (const std::exception& error) {
    log::warn_once("thread", concat(name_, " stopped: ", error.what()));
  }
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  running_ = false;
  ended_.notify_all();
}

}  // namespace elastic::driver
