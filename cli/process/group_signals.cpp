#include "process/group_signals.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>

#include "process/process_name.h"

namespace elastic::cli {
namespace {

constexpr int kPatienceMilliseconds = 5000;

[[noreturn]] void answer_questions(int channel) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Not "elastic-...": `pkill elastic` would then look like a signal for the group.
  take_process_name("group-signals");
  for (signalfd_siginfo asked{}; ::read(channel, &asked, sizeof asked) > 0;) {
    sigset_t only;
    ::sigemptyset(&only);
    ::sigaddset(&only, static_cast<int>(asked.ssi_signo));
    siginfo_t got{};
    const timespec at_once{};
    const bool has_it = ::sigtimedwait(&only, &got, &at_once) > 0 && got.si_pid == static_cast<pid_t>(asked.ssi_pid);
    ::send(channel, &has_it, sizeof has_it, MSG_NOSIGNAL);
  }
  ::_exit(0);
}

}  // namespace

GroupSignals::GroupSignals() {
  std::array ends = {-1, -1};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  channel_ = FileDescriptor(ends[0]);
  const FileDescriptor members_end(ends[1]);
  member_ = ::fork();
  if (member_ != 0) return;
  ::close(channel_.release());
  answer_questions(members_end.get());
}

GroupSignals::~GroupSignals() {
  if (member_ < 0) return;
  ::kill(member_, SIGKILL);
  ::waitpid(member_, nullptr, 0);
}

bool GroupSignals::include(const signalfd_siginfo& signal) {
  if (member_ < 0 || !channel_) return false;
  // It may have been stopped with the group, and we continued alone.
  ::kill(member_, SIGCONT);
  pollfd answer{channel_.get(), POLLIN};
  bool has_it = false;
  if (::send(channel_.get(), &signal, sizeof signal, MSG_NOSIGNAL) < 0 ||
      ::poll(&answer, 1, kPatienceMilliseconds) <= 0 || ::read(channel_.get(), &has_it, sizeof has_it) <= 0) {
    channel_ = FileDescriptor();
  }
  return has_it;
}

}  // namespace elastic::cli
