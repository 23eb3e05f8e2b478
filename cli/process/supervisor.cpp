#include "process/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "process/group_signals.h"
#include "support/text.h"

namespace elastic::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;
constexpr int kSignalBase = 128;
constexpr int kPollMilliseconds = 200;
// A process that is stuck in the GPU's driver may outlive even SIGKILL.
constexpr Seconds kTimeToDie{5};

constexpr std::array kEndingSignals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
// These tell of our own reading and writing.
constexpr std::array kOwnSignals = {SIGPIPE, SIGTTIN, SIGTTOU, SIGXFSZ};

[[noreturn]] void give_up(std::string_view action) {
  throw std::runtime_error(concat("cannot ", action, ": ", std::strerror(errno)));
}

class Pipe {
 public:
  using Reader = std::function<void(std::string_view)>;

  /// Without a reader there is no pipe.
  explicit Pipe(Reader reader) : reader_(std::move(reader)) {
    std::array ends = {-1, -1};
    if (reader_ && ::pipe2(ends.data(), O_CLOEXEC) != 0) give_up("make a pipe");
    read_end_ = FileDescriptor(ends[0]);
    write_end_ = FileDescriptor(ends[1]);
  }

  int read_end() const { return read_end_.get(); }
  int write_end() const { return write_end_.get(); }

  /// Reads only what is there now, since a grandchild may keep the pipe open. Our own write end keeps it from hanging
  /// up.
  void drain() {
    int waiting = 0;
    if (!reader_ || ::ioctl(read_end(), FIONREAD, &waiting) != 0 || waiting == 0) return;
    buffer_.resize(waiting);
    if (const ssize_t got = ::read(read_end(), buffer_.data(), buffer_.size()); got > 0) {
      reader_({buffer_.data(), static_cast<std::size_t>(got)});
    }
  }

 private:
  Reader reader_;
  FileDescriptor read_end_;
  FileDescriptor write_end_;
  std::string buffer_;
};

bool is_text(const std::string& path) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 128> start{};
  const ssize_t got = ::read(file.get(), start.data(), start.size());
  return got >= 0 && std::count(start.begin(), start.begin() + got, '\0') == 0;
}

/// Gives the error. As in a shell, a text without "#!" is a script; execvp would take a damaged program for one too.
int execute_file(std::string path, std::vector<char*> arguments) {
  ::execv(path.c_str(), arguments.data());
  if (errno != ENOEXEC) return errno;
  if (!is_text(path)) return ENOEXEC;
  std::string shell = "/bin/sh";
  arguments.front() = path.data();
  arguments.insert(arguments.begin(), shell.data());
  ::execv(shell.c_str(), arguments.data());
  return errno;
}

int execute(const Invocation& invocation) {
  for (const auto& [name, value] : invocation.variables) {
    value.empty() ? ::unsetenv(name.c_str()) : ::setenv(name.c_str(), value.c_str(), 1);
  }
  std::vector<std::string> words = invocation.command;
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  const std::string& program = words.front();
  if (program.empty() || program.find('/') != std::string::npos) return execute_file(program, arguments);

  const char* folders = std::getenv("PATH");
  const std::string search = concat(folders == nullptr ? "/usr/bin:/bin" : folders, ':');
  int error = ENOENT;
  for (std::size_t start = 0, end = 0; (end = search.find(':', start)) != std::string::npos; start = end + 1) {
    const std::string path = concat(end == start ? "." : search.substr(start, end - start), '/', program);
    if (::access(path.c_str(), F_OK) == 0) error = execute_file(path, arguments);
  }
  return error;
}

Ending refused(const std::string& program, int error) {
  const bool was_searched_for = error == ENOENT && program.find('/') == std::string::npos;
  return {
      .status = error == ENOENT ? kNotFound : kCannotExecute,
      .refusal = concat("cannot run ", program, ": ", was_searched_for ? "command not found" : std::strerror(error))};
}

/// A terminal signals its whole foreground group, but tells only the session's leader that it has hung up.
bool has_reached(const signalfd_siginfo& signal, bool was_for_group, pid_t child) {
  if (signal.ssi_pid == static_cast<std::uint32_t>(child)) return true;
  if (::getpgid(child) != ::getpgrp()) return false;
  if (signal.ssi_code != SI_KERNEL) return was_for_group;
  return signal.ssi_signo == SIGHUP ? ::getsid(0) != ::getpid() : signal.ssi_signo != SIGALRM;
}

bool is_ignored(int signal) {
  struct sigaction action {};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

/// Lets a blocked signal have its effect on this process.
void suffer(int signal) {
  sigset_t only;
  sigset_t before;
  ::sigemptyset(&only);
  ::sigaddset(&only, signal);
  ::sigprocmask(SIG_UNBLOCK, &only, &before);
  ::raise(signal);
  ::sigprocmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

std::string Ending::description() const {
  if (!refusal.empty()) return concat("did not start (", refusal, ')');
  if (ran_out_of_time) return "did not end in time";
  if (signal != 0) return concat("was ended by signal ", signal, " (", ::strsignal(signal), ')');
  return concat("exited with status ", status);
}

Supervisor::Supervisor() {
  sigset_t taken;
  ::sigfillset(&taken);
  for (const int signal : kOwnSignals) ::sigdelset(&taken, signal);
  signals_ = FileDescriptor(::signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) give_up("watch for signals");
  ::sigprocmask(SIG_BLOCK, &taken, &inherited_mask_);
  // While it is ignored, a child's status is thrown away.
  const struct sigaction by_default {};
  ::sigaction(SIGCHLD, &by_default, &inherited_child_action_);
}

Supervisor::~Supervisor() {
  take_signals();
  ::sigaction(SIGCHLD, &inherited_child_action_, nullptr);
  ::sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

Ending Supervisor::run(const Invocation& invocation) {
  int start_error = 0;
  Pipe refusal([&](std::string_view bytes) { std::memcpy(&start_error, bytes.data(), sizeof start_error); });
  Pipe output(invocation.on_output);
  Pipe errors(invocation.on_errors);
  const pid_t parent = ::getpid();
  const Clock::time_point start = Clock::now();
  const pid_t child = ::fork();
  if (child < 0) give_up("start a process");
  if (child == 0) become(invocation, parent, output.write_end(), errors.write_end(), refusal.write_end());

  GroupSignals group_signals;
  const auto pass_on = [&](const signalfd_siginfo& signal) {
    if (!has_reached(signal, group_signals.include(signal), child)) ::kill(child, static_cast<int>(signal.ssi_signo));
  };

  Ending ending;
  int status = 0;
  for (bool has_ended = false; !has_ended;) {
    std::array<pollfd, 3> watched = {
        {{signals_.get(), POLLIN}, {output.read_end(), POLLIN}, {errors.read_end(), POLLIN}}};
    ::poll(watched.data(), watched.size(), invocation.limit || invocation.on_waiting ? kPollMilliseconds : -1);
    take_signals(pass_on);
    has_ended = ::waitpid(child, &status, WNOHANG) == child;
    ending.duration = Clock::now() - start;
    for (Pipe* pipe : {&refusal, &output, &errors}) pipe->drain();
    if (!has_ended && invocation.on_waiting) invocation.on_waiting(ending.duration);
    if (!has_ended && invocation.limit && ending.duration > *invocation.limit) {
      const Seconds overtime = ending.duration - *invocation.limit;
      if (!std::exchange(ending.ran_out_of_time, true)) ::kill(child, SIGTERM);
      if (overtime >= invocation.time_to_end) ::kill(child, SIGKILL);
      status = W_EXITCODE(0, SIGKILL);
      has_ended = overtime > invocation.time_to_end + kTimeToDie;
    }
  }
  if (start_error != 0) return refused(invocation.command.front(), start_error);
  ending.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  ending.status = WIFSIGNALED(status) ? kSignalBase + ending.signal : WEXITSTATUS(status);
  return ending;
}

int Supervisor::interruption() {
  take_signals();
  return interruption_;
}

void Supervisor::become(const Invocation& invocation, pid_t parent, int output, int errors, int refusal) const {
  // SIGKILL cannot be passed on by hand.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::raise(SIGKILL);
  ::dup2(invocation.input, STDIN_FILENO);
  if (output >= 0) ::dup2(output, STDOUT_FILENO);
  if (errors >= 0) ::dup2(errors, STDERR_FILENO);
  ::sigaction(SIGCHLD, &inherited_child_action_, nullptr);
  ::sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
  const int error = execute(invocation);
  ::_exit(::write(refusal, &error, sizeof error) > 0 ? kNotFound : kCannotExecute);
}

void Supervisor::take_signals(const std::function<void(const signalfd_siginfo&)>& pass_on) {
  for (signalfd_siginfo taken{}; ::read(signals_.get(), &taken, sizeof taken) > 0;) {
    const int signal = static_cast<int>(taken.ssi_signo);
    if (signal == SIGCHLD) continue;
    if (std::ranges::count(kEndingSignals, signal) != 0 && !is_ignored(signal)) interruption_ = signal;
    if (pass_on) pass_on(taken);
    if (signal == SIGTSTP) suffer(signal);
  }
}

Ending replace_process(const Invocation& invocation) {
  return refused(invocation.command.front(), execute(invocation));
}

void die_by(int signal) {
  // A core dump of ours would replace the program's.
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::prctl(PR_SET_DUMPABLE, 0);
  ::signal(signal, SIG_DFL);
  suffer(signal);
  ::_exit(kSignalBase + signal);
}

}  // namespace elastic::cli
