#pragma once

#include <signal.h>
#include <sys/signalfd.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/file_descriptor.h"

namespace elastic::cli {

using Seconds = std::chrono::duration<double>;

/// Changes to this process's variables. An empty value removes one.
using Variables = std::map<std::string, std::string>;

struct Invocation {
  std::vector<std::string> command;
  Variables variables;
  int input = STDIN_FILENO;
  /// Without these, it writes to our own stdout and stderr.
  std::function<void(std::string_view)> on_output;
  std::function<void(std::string_view)> on_errors;
  std::optional<Seconds> limit;             ///< Then it is killed.
  Seconds time_to_end{};                    ///< Between SIGTERM and SIGKILL.
  std::function<void(Seconds)> on_waiting;  ///< Called several times a second, with the time so far.
};

struct Ending {
  int status = 0;       ///< As a shell gives it: 126 or 127 if it did not start, 128 and more for a signal.
  int signal = 0;       ///< That ended it.
  std::string refusal;  ///< Why it did not start.
  bool ran_out_of_time = false;
  Seconds duration{};

  /// Such as "exited with status 3".
  std::string description() const;
};

/// Runs programs one at a time. While it lives, signals for this process go to the program.
class Supervisor {
 public:
  Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  Ending run(const Invocation& invocation);

  /// The last signal that asked this process to end, or 0.
  int interruption();

 private:
  [[noreturn]] void become(const Invocation& invocation, pid_t parent, int output, int errors, int refusal) const;
  void take_signals(const std::function<void(const signalfd_siginfo&)>& pass_on = {});

  sigset_t inherited_mask_{};
  struct sigaction inherited_child_action_ {};
  FileDescriptor signals_;
  int interruption_ = 0;
};

/// Replaces this process by the program. Returns only if that cannot be done.
Ending replace_process(const Invocation& invocation);

/// Ends this process by the signal, so that a shell stops its loop as it would for the program itself.
[[noreturn]] void die_by(int signal);

}  // namespace elastic::cli
