#pragma once

#include <signal.h>
#include <ucontext.h>

// Catches the signals that are about to end the process by their default action. The program still sees the actions
// that it set, and its own handlers get their signals as ever. All of this is safe in a signal handler.
namespace elastic::runtime::fatal_signals {

using Sigaction = int (*)(int signal, const struct sigaction* wanted, struct sigaction* before);
using OnFatal = void (*)(int signal, const siginfo_t& info, const ucontext_t& interrupted);

/// Once. If `on_fatal` returns, the interrupted thread goes on. It is not called in a forked child.
void start(OnFatal on_fatal);

/// Whether the program's changes to this signal's action must go through `change_action`.
bool is_followed(int signal);

/// sigaction(), as the program must see it.
int change_action(int signal, const struct sigaction* wanted, struct sigaction* before);

/// Lets the default action take effect.
[[noreturn]] void die_by(int signal);

}  // namespace elastic::runtime::fatal_signals
