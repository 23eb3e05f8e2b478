#include "runtime/client_end.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <thread>

#include "driver/own_thread.h"
#include "runtime/drain.h"
#include "runtime/fatal_signals.h"
#include "runtime/mps_server.h"
#include "support/log.h"

namespace elastic::runtime::client_end {

constinit std::atomic<bool> detail::is_ending{false};

namespace {

using namespace std::chrono_literals;
using registry::Clock;

// Draining comes first: while the server terminates a client it refuses new ones, and it may never answer.
constexpr auto kDrainBeforeTerminating = 1s;
constexpr auto kLongestEnd = 10s;
// For the program's threads, in case ours is stuck.
constexpr auto kLongestWait = kLongestEnd + 1s;
constexpr auto kSignOfBlockedDrain = 100ms;
// The thread that got the signal should be the one that dies of it, as a core dump shows that one first.
constexpr auto kHeadStart = 20ms;

// After these the interrupted code cannot go on.
constexpr std::array kFaults = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};

enum class Stage : std::uint8_t {
  running,
  drained,  ///< Or the server is ready to terminate what is left.
  free_to_end,
};

/// The first thread that would have ended the process.
struct alignas(std::uint64_t) Cause {
  pid_t thread = 0;
  int signal = 0;  ///< 0 for _exit().
};

pid_t this_thread() { return static_cast<pid_t>(::syscall(SYS_gettid)); }

template <class Condition>
bool holds_before(Clock::time_point deadline, Condition holds) {
  while (!holds()) {
    if (Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(500us);
  }
  return true;
}

/// No handler of the program's runs on this thread any more, and it is not cancelled.
void shut_out_interruptions() {
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, nullptr);
  ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
}

/// Whether the thread would notice the signal if it went on: it sent it, or a call of its would fail.
bool would_notice(const siginfo_t& info, const ucontext_t& interrupted) {
#if defined(__aarch64__)
  const auto result = static_cast<std::int64_t>(interrupted.uc_mcontext.regs[0]);
#else
  const std::int64_t result = interrupted.uc_mcontext.gregs[REG_RAX];
#endif
  return result == -EINTR || (info.si_code <= SI_USER && info.si_pid == ::getpid());
}

/// The program's threads only ask and wait, as a signal handler may. A thread of ours does the work.
class Client {
 public:
  Client(registry::Registry& registry, launch::Gate& gate)
      : drain_(registry, gate), thread_("elastic-end", [this] {
          serve();
          return driver::OwnThread::kUntilWoken;
        }) {
    ::sem_init(&asked_, 0, 0);
  }

  bool start() { return thread_.wake(); }
  /// A child shares none of its contexts or threads.
  bool is_this_process() const { return ::getpid() == process_; }

  void reach(Stage stage) {
    if (driver::is_inside()) has_abandoned_call_ = true;
    ask_for(stage);
    holds_before(Clock::now() + kLongestWait, [&] { return reached_ >= stage; });
  }

  /// False if another thread came first.
  bool begin_end(int signal) {
    Cause none;
    if (!cause_.compare_exchange_strong(none, {this_thread(), signal})) return false;
    detail::is_ending = true;
    return true;
  }

  [[noreturn]] void hold() {
    shut_out_interruptions();
    holds_before(Clock::now() + kLongestWait, [this] { return reached_ == Stage::free_to_end; });
    die_if_signalled();
    // The thread that called _exit() is about to end all.
    while (true) ::pause();
  }

  /// Returns if the drain needs the thread to go on. To the program that is as if the signal had come later, and the
  /// thread is held when it next enters or leaves a hook.
  void take_signal(int signal, const siginfo_t& info, const ucontext_t& interrupted) {
    const Clock::time_point start = Clock::now();
    begin_end(signal);
    ask_for(Stage::free_to_end);
    if (std::ranges::count(kFaults, signal) != 0) {
      if (driver::is_inside()) has_abandoned_call_ = true;
      hold();
    }
    if (driver::is_inside()) return;
    if (would_notice(info, interrupted)) hold();
    // It may be in a call of the driver's that has no hook, or in malloc, and hold a lock.
    shut_out_interruptions();
    holds_before(start + kLongestWait, [&] {
      const bool is_blocked = Clock::now() - std::max(start, drain_.last_answer()) > kSignOfBlockedDrain;
      return is_blocked || reached_ == Stage::free_to_end;
    });
    if (reached_ == Stage::free_to_end) hold();
  }

 private:
  void ask_for(Stage stage) {
    if (stage == Stage::free_to_end) must_end_ = true;
    ::sem_post(&asked_);
  }

  void wait_until_asked() {
    while (::sem_wait(&asked_) != 0) {
    }
  }

  void die_if_signalled() const {
    const Cause cause = cause_;
    if (cause.signal == 0) return;
    if (cause.thread != this_thread()) std::this_thread::sleep_for(kHeadStart);
    fatal_signals::die_by(cause.signal);
  }

  void serve() {
    wait_until_asked();
    Clock::time_point deadline = Clock::now() + kLongestEnd;
    const auto is_in_time = [&] { return Clock::now() < deadline; };
    const auto is_drained = [this] { return drain_.is_done(); };

    drain_.start(has_abandoned_call_);
    std::optional<std::uint64_t> server;
    if (!holds_before(Clock::now() + kDrainBeforeTerminating, is_drained))
      server = mps_server::find([&] { return is_in_time() && !is_drained(); });
    if (!server) holds_before(deadline, is_drained);

    const bool has_exit_handlers_left = !must_end_;
    if (has_exit_handlers_left) {
      drain_.stop();
      const Clock::duration left = deadline - Clock::now();
      reached_ = Stage::drained;
      while (!must_end_) wait_until_asked();
      deadline = Clock::now() + left;
    }

    const bool is_clean = is_drained() || (server && mps_server::terminate_client(*server, is_in_time)) ||
                          (!has_exit_handlers_left && holds_before(deadline, is_drained));
    if (!is_clean) {
      log::warn_in_handler(
          "the process ends with GPU work that neither finished nor could be terminated, which may harm other MPS "
          "clients");
    }
    reached_ = Stage::free_to_end;
    // A signal may still come while the process exits, to a thread that cannot be held.
    for (;; wait_until_asked()) die_if_signalled();
  }

  const pid_t process_ = ::getpid();
  Drain drain_;
  sem_t asked_{};
  std::atomic<Cause> cause_{};
  std::atomic<bool> must_end_{false};
  std::atomic<bool> has_abandoned_call_{false};
  std::atomic<Stage> reached_{Stage::running};
  driver::OwnThread thread_;
};

constinit std::atomic<Client*> prepared{nullptr};

Client* own_client() {
  Client* client = prepared;
  return client != nullptr && client->is_this_process() ? client : nullptr;
}

/// While the driver is still there: it has registered its own exit handler before this one.
void begin_exit() {
  hold_if_ending();
  if (Client* client = own_client()) client->reach(Stage::drained);
  hold_if_ending();
}

}  // namespace

void prepare(registry::Registry& registry, launch::Gate& gate) {
  auto client = std::make_unique<Client>(registry, gate);
  if (!client->start()) return;
  prepared = client.release();
  std::atexit(begin_exit);
  fatal_signals::start([](int signal, const siginfo_t& info, const ucontext_t& interrupted) {
    prepared.load()->take_signal(signal, info, interrupted);
  });
}

void finish_exit() noexcept {
  if (Client* client = own_client()) client->reach(Stage::free_to_end);
  hold_if_ending();
}

void before_immediate_exit() noexcept {
  Client* client = own_client();
  if (client == nullptr) return;
  shut_out_interruptions();
  if (!client->begin_end(0)) client->hold();
  client->reach(Stage::free_to_end);
}

void detail::hold() noexcept {
  if (Client* client = own_client()) client->hold();
}

}  // namespace elastic::runtime::client_end
