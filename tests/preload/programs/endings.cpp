// A process that is ended, or ends, while it has work on the GPU.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "tests/preload/programs/program.h"

namespace program {
namespace {

constexpr int kOwnStatus = 5;

volatile std::sig_atomic_t times_asked = 0;

void note(int /*signal*/) { times_asked = times_asked + 1; }

void restore_and_raise(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void raise_again(int signal) { std::raise(signal); }

void handle(int signal, void (*handler)(int), unsigned flags = 0) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  sigaction(signal, &action, nullptr);
}

void install_handler(const std::string& kind) {
  if (kind == "saves") handle(SIGTERM, note);
  if (kind == "saves_once") handle(SIGTERM, note, SA_RESETHAND);
  if (kind == "restores") std::signal(SIGTERM, restore_and_raise);
  if (kind == "resets") handle(SIGTERM, raise_again, SA_RESETHAND);
  if (kind == "iso_c") __sysv_signal(SIGTERM, raise_again);
  if (kind == "exit") handle(SIGTERM, [](int) { std::exit(kOwnStatus); });
  if (kind == "_exit") handle(SIGTERM, [](int) { _exit(kOwnStatus); });
  if (kind == "quick_exit") handle(SIGTERM, [](int) { std::quick_exit(kOwnStatus); });
  if (kind == "abort") handle(SIGTERM, [](int) { std::abort(); });
}

void wait_for_input() {
  for (char typed = 0; read(STDIN_FILENO, &typed, 1) != 0;) {
  }
}

/// As a program that saves its work: it needs its context for as long as the test says.
[[noreturn]] void save_when_asked(const Launch& launch, CUstream stream) {
  while (times_asked == 0) usleep(1000);
  print_fact("saving", 1);
  wait_for_input();
  check(launch.run(stream));
  check(cuStreamSynchronize(stream));
  print_fact("times_asked", times_asked);
  std::exit(kOwnStatus);
}

void print_action(const std::string& name, int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  print_fact(name, action.sa_handler == SIG_DFL   ? 0
                   : action.sa_handler == SIG_IGN ? 1
                   : action.sa_handler == note    ? 2
                                                  : 3);
  print_fact(name + "_flags", action.sa_flags & (SA_RESETHAND | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER));
}

}  // namespace

// The fake driver ends no kernel until somebody waits for it.
SCENARIO(busy_client) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const bool is_early = number_option("early", 0) != 0;
  if (is_early) install_handler(option("handler"));
  open_device();
  const Launch launch(Code(), option("kernel", "batch"));
  CUstream stream = create_stream();
  if (!is_early) install_handler(option("handler"));
  for (int i = 0; i < 5; ++i) check(launch.run(stream));
  print_fact("pid", getpid());

  const std::string then = option("then");
  const auto keep_launching = [=] {
    while (true) check(launch.run_quietly(stream, 0));
  };
  if (option("handler").starts_with("saves")) save_when_asked(launch, stream);
  if (then == "return") return;
  if (then == "launch") keep_launching();
  if (then == "thread") std::thread(keep_launching).detach();
  // That holds the driver's lock, and has no hook.
  if (then == "ask")
    for (int count = 0;;) cuDeviceGetCount(&count);
  pause();
  print_fact("went_on", 1);
}

SCENARIO(signal_actions) {
  handle(SIGHUP, SIG_IGN);
  handle(SIGUSR1, note, SA_RESETHAND);
  open_device();
  const Code code;
  print_action("untouched", SIGINT);
  print_action("ignored", SIGHUP);
  print_action("for_once", SIGUSR1);
  std::raise(SIGHUP);
  std::raise(SIGUSR1);
  print_fact("times_asked", times_asked);
  print_action("after_once", SIGUSR1);
  print_fact("was_default", std::signal(SIGTERM, note) == SIG_DFL ? 1 : 0);
  print_action("handled", SIGTERM);
  print_fact("was_handled", std::signal(SIGTERM, SIG_DFL) == note ? 1 : 0);
  print_action("restored", SIGTERM);
  print_fact("refused", std::signal(SIGKILL, note) == SIG_ERR && std::signal(NSIG, SIG_DFL) == SIG_ERR ? 1 : 0);

  int status = 0;
  if (fork() == 0) {
    std::raise(SIGTERM);
    _exit(0);
  }
  wait(&status);
  print_fact("child_status", status);
}

}  // namespace program
