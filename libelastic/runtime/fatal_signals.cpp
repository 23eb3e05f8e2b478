#include "runtime/fatal_signals.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>

#include "driver/lookup.h"

namespace elastic::runtime::fatal_signals {
namespace {

// These cannot be caught, or do not end a process.
constexpr std::array kOthers = {SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGCHLD, SIGURG, SIGWINCH};

/// What the program set, while the kernel has `stand_in` in its place. The kernel keeps the mask.
struct Action {
  std::atomic<sighandler_t> handler{nullptr};  ///< SIG_DFL, or one that is reset to it when it runs.
  std::atomic<int> flags{0};
};

constinit std::array<Action, NSIG> actions;
// Not a std::atomic, whose functions a sanitizer instruments. The rest is set before it.
constinit bool has_started = false;
constinit pid_t owner = 0;
constinit Sigaction next_sigaction = nullptr;
constinit OnFatal on_fatal = nullptr;

void stand_in(int signal, siginfo_t* info, void* interrupted);

bool is_stand_in(const struct sigaction& action) { return action.sa_sigaction == stand_in; }

bool is_installed(int signal) {
  struct sigaction present {};
  return next_sigaction(signal, nullptr, &present) == 0 && is_stand_in(present);
}

void stand_in(int signal, siginfo_t* info, void* interrupted) {
  struct sigaction once {};
  once.sa_handler = actions[signal].handler.exchange(SIG_DFL);
  if (once.sa_handler != SIG_DFL) {
    return (actions[signal].flags & SA_SIGINFO) != 0 ? once.sa_sigaction(signal, info, interrupted)
                                                     : once.sa_handler(signal);
  }
  // A handler that was installed past our hooks may call the one before it, which it would not do for SIG_DFL.
  if (!is_installed(signal)) return;
  if (::getpid() != owner) die_by(signal);
  const int error = errno;
  on_fatal(signal, *info, *static_cast<const ucontext_t*>(interrupted));
  errno = error;
}

/// The kernel's own reset after a handler's one run would bring the default back unseen.
bool needs_stand_in(const struct sigaction& action) {
  return action.sa_handler == SIG_DFL || (action.sa_handler != SIG_IGN && (action.sa_flags & SA_RESETHAND) != 0);
}

/// Gives the action for the kernel.
struct sigaction adopt(int signal, struct sigaction action) {
  if (!needs_stand_in(action)) return action;
  actions[signal].flags = action.sa_flags;
  actions[signal].handler = action.sa_handler;
  const unsigned kept = action.sa_handler == SIG_DFL ? SA_RESTART | SA_ONSTACK : action.sa_flags & ~SA_RESETHAND;
  action.sa_flags = static_cast<int>(kept | SA_SIGINFO);
  action.sa_sigaction = stand_in;
  return action;
}

void take_over(int signal) {
  struct sigaction seen {};
  if (next_sigaction(signal, nullptr, &seen) != 0 || !needs_stand_in(seen)) return;
  struct sigaction replaced {};
  change_action(signal, &seen, &replaced);
  // Another thread has just set one.
  if (replaced.sa_handler != seen.sa_handler) change_action(signal, &replaced, nullptr);
}

}  // namespace

void start(OnFatal on_fatal_signal) {
  // The first process of a container is spared the default actions.
  if (::getpid() == 1) return;
  next_sigaction = reinterpret_cast<Sigaction>(driver::real_dlsym()(RTLD_NEXT, "sigaction"));
  on_fatal = on_fatal_signal;
  owner = ::getpid();
  __atomic_store_n(&has_started, true, __ATOMIC_RELEASE);
  for (int signal = 1; signal < NSIG; ++signal) {
    if (is_followed(signal)) take_over(signal);
  }
}

// Sanitizers install their handlers before their own state exists.
__attribute__((no_sanitize("address", "thread", "undefined"))) bool is_followed(int signal) {
  if (!__atomic_load_n(&has_started, __ATOMIC_ACQUIRE)) return false;
  return signal > 0 && signal < NSIG && std::ranges::count(kOthers, signal) == 0;
}

int change_action(int signal, const struct sigaction* wanted, struct sigaction* before) {
  const sighandler_t handler_before = actions[signal].handler;
  const int flags_before = actions[signal].flags;
  struct sigaction given {};
  // A child has no context, and after vfork its memory is still the parent's.
  if (wanted != nullptr) given = ::getpid() == owner ? adopt(signal, *wanted) : *wanted;
  const int result = next_sigaction(signal, wanted == nullptr ? nullptr : &given, before);
  if (result == 0 && before != nullptr && is_stand_in(*before)) {
    before->sa_handler = handler_before;
    before->sa_flags = flags_before;
  }
  return result;
}

void die_by(int signal) {
  const struct sigaction by_default {};
  next_sigaction(signal, &by_default, nullptr);
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  ::raise(signal);
  // Another thread has set a handler in between.
  ::raise(SIGKILL);
  __builtin_unreachable();
}

}  // namespace elastic::runtime::fatal_signals
