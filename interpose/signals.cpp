// The C library's calls that set a signal's action or end the process at once. They change only in a client of MPS.

#include "interpose/signals.h"

#include <dlfcn.h>

#include <csignal>
#include <cstdlib>

#include "driver/lookup.h"
#include "runtime/client_end.h"
#include "runtime/fatal_signals.h"

// Sanitizers install their handlers before their own state exists.
#define ELASTIC_UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))
#define ELASTIC_LIBC_HOOK(result, symbol, parameters)                                  \
  __attribute__((visibility("default"))) result hook_##symbol parameters asm(#symbol); \
  ELASTIC_UNSANITIZED result hook_##symbol parameters

namespace elastic::interpose {
namespace {

namespace fatal_signals = runtime::fatal_signals;

/// The function that a hook hides.
template <class Function>
struct Next {
  const char* symbol;
  Function found = nullptr;

  ELASTIC_UNSANITIZED Function get() {
    Function function = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (function != nullptr) return function;
    function = reinterpret_cast<Function>(driver::real_dlsym()(RTLD_NEXT, symbol));
    __atomic_store_n(&found, function, __ATOMIC_RELAXED);
    return function;
  }
};

using Signal = sighandler_t (*)(int, sighandler_t);

constinit Next<fatal_signals::Sigaction> next_sigaction{"sigaction"};
constinit Next<Signal> next_signal{"signal"};
constinit Next<Signal> next_sysv_signal{"sysv_signal"};
constinit Next<void (*)(int)> next_exit{"_exit"};

sighandler_t change_handler(int signal, sighandler_t handler, unsigned flags) {
  struct sigaction wanted {};
  wanted.sa_handler = handler;
  wanted.sa_flags = static_cast<int>(flags);
  struct sigaction before {};
  return fatal_signals::change_action(signal, &wanted, &before) == 0 ? before.sa_handler : SIG_ERR;
}

ELASTIC_UNSANITIZED sighandler_t set_lasting_handler(int signal, sighandler_t handler) {
  if (!fatal_signals::is_followed(signal)) return next_signal.get()(signal, handler);
  if (handler == SIG_DFL) return change_handler(signal, handler, SA_RESTART);
  // Only the C library knows the flags, which siginterrupt() may have changed.
  struct sigaction before {};
  fatal_signals::change_action(signal, nullptr, &before);
  return next_signal.get()(signal, handler) == SIG_ERR ? SIG_ERR : before.sa_handler;
}

/// What `signal` means in strict ISO C.
ELASTIC_UNSANITIZED sighandler_t set_handler_for_once(int signal, sighandler_t handler) {
  if (!fatal_signals::is_followed(signal) || handler == SIG_ERR) return next_sysv_signal.get()(signal, handler);
  return change_handler(signal, handler, SA_RESETHAND | SA_NODEFER);
}

[[noreturn]] void exit_immediately(int status) {
  runtime::client_end::before_immediate_exit();
  next_exit.get()(status);
  __builtin_unreachable();
}

}  // namespace

void prepare_signal_hooks() {
  next_sigaction.get();
  next_signal.get();
  next_sysv_signal.get();
  next_exit.get();
  std::at_quick_exit(runtime::client_end::before_immediate_exit);
}

ELASTIC_LIBC_HOOK(int, sigaction, (int signal, const struct sigaction* wanted, struct sigaction* before)) {
  return (fatal_signals::is_followed(signal) ? fatal_signals::change_action : next_sigaction.get())(signal, wanted,
                                                                                                    before);
}

ELASTIC_LIBC_HOOK(sighandler_t, signal, (int signal, sighandler_t handler)) {
  return set_lasting_handler(signal, handler);
}

ELASTIC_LIBC_HOOK(sighandler_t, bsd_signal, (int signal, sighandler_t handler)) {
  return set_lasting_handler(signal, handler);
}

ELASTIC_LIBC_HOOK(sighandler_t, sysv_signal, (int signal, sighandler_t handler)) {
  return set_handler_for_once(signal, handler);
}

ELASTIC_LIBC_HOOK(sighandler_t, __sysv_signal, (int signal, sighandler_t handler)) {
  return set_handler_for_once(signal, handler);
}

ELASTIC_LIBC_HOOK(void, _exit, (int status)) { exit_immediately(status); }
ELASTIC_LIBC_HOOK(void, _Exit, (int status)) { exit_immediately(status); }

}  // namespace elastic::interpose
