#include "mps/keeper.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "mps/control.h"
#include "process/polling.h"
#include "process/process_name.h"
#include "support/files.h"
#include "support/process.h"

namespace elastic::cli::mps {
namespace {

using namespace std::chrono_literals;
using elastic::mps::daemon_holding;

constexpr off_t kLongestLog = 1 << 20;

struct Locks {
  FileDescriptor keeper;
  FileDescriptor clients;
  FileDescriptor daemon;
};

/// Lets go of the terminal, the working folder and the caller's files.
void detach(const Locks& locks) {
  take_process_name("elastic-mps");
  const std::array kept = {locks.keeper.get(), locks.clients.get(), locks.daemon.get()};
  for (const int file : open_descriptors()) {
    if (std::ranges::count(kept, file) == 0) ::close(file);
  }
  for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; ++standard) ::open("/dev/null", O_RDWR);
  [[maybe_unused]] const int moved = ::chdir("/");
}

bool is_removed(const FileDescriptor& file) {
  struct stat status {};
  return ::fstat(file.get(), &status) == 0 && status.st_nlink == 0;
}

void end_by_force(const FileDescriptor& daemon_lock) {
  const auto is_gone = [&] { return daemon_holding(daemon_lock) == 0; };
  if (holds_within(2s, is_gone)) return;
  // A daemon leads a process group, in which its servers are.
  if (const pid_t daemon = daemon_holding(daemon_lock); daemon > 1) {
    ::kill(::getpgid(daemon) == daemon ? -daemon : daemon, SIGKILL);
  }
  holds_within(5s, is_gone);
}

/// They only grow, and by default they are in memory.
void remove_long_logs(const Folder& folder) {
  for (const char* name : {"/control.log", "/server.log"}) {
    const std::string path = folder.logs() + name;
    if (struct stat status{}; ::stat(path.c_str(), &status) == 0 && status.st_size > kLongestLog)
      ::unlink(path.c_str());
  }
}

void stop_after_last_client(const Folder& folder, const Locks& locks) {
  for (;; std::this_thread::sleep_for(1s)) {
    if (::flock(locks.clients.get(), LOCK_EX) != 0) continue;
    // If the folder was removed, its name may be another daemon's by now.
    if (is_removed(locks.daemon)) break;
    // A program that has closed its files is a client without the lock.
    if (quit_if_unused(folder.pipes())) break;
    ::flock(locks.clients.get(), LOCK_UN);
  }
  end_by_force(locks.daemon);
  remove_long_logs(folder);
}

[[noreturn]] void keep(const Folder& folder, const Locks& locks) {
  try {
    detach(locks);
    stop_after_last_client(folder, locks);
  } catch (const std::exception&) {
    // Nobody is listening. The next client leaves a new keeper.
  }
  // Before the clients' lock, so that the next client finds the place free.
  ::flock(locks.keeper.get(), LOCK_UN);
  ::_exit(0);
}

}  // namespace

Result<> ensure_keeper(const Folder& folder) {
  auto keeper = open_lock(folder.keeper_lock());
  if (!keeper) return keeper.error();
  if (::flock(keeper->get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return {};
    return system_error("lock", folder.keeper_lock());
  }
  auto clients = open_lock(folder.clients_lock());
  if (!clients) return clients.error();
  auto daemon = open_lock(folder.daemon_lock());
  if (!daemon) return daemon.error();
  const Locks locks{*std::move(keeper), *std::move(clients), *std::move(daemon)};

  // Twice, so that the program which takes our place has no child that it does not know.
  const pid_t child = ::fork();
  if (child < 0) return system_error("start", "a process");
  if (child == 0) {
    ::setsid();
    const pid_t grandchild = ::fork();
    if (grandchild == 0) keep(folder, locks);
    ::_exit(grandchild < 0 ? 1 : 0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  if (status != 0) return Error{"cannot start the process that stops MPS"};
  return {};
}

}  // namespace elastic::cli::mps
