#include "mps/client.h"

#include <fcntl.h>
#include <sys/file.h>

#include "mps/control.h"
#include "mps/keeper.h"
#include "process/polling.h"
#include "support/files.h"
#include "support/text.h"

namespace elastic::cli::mps {
namespace {

// Longer than the keeper takes to end a daemon that hangs.
constexpr std::chrono::seconds kTimeToStop{60};

std::string does_not_answer(const std::string& pipe_folder) {
  return concat("the MPS control daemon in ", pipe_folder, " does not answer");
}

Result<Admission> join_private(const Folder& folder) {
  if (!find_control_program()) {
    return Error{concat("--share needs MPS, but none is running and ", kControlProgram,
                        " is not on the PATH; it comes with NVIDIA's driver")};
  }
  auto lock = open_lock(folder.clients_lock());
  if (!lock) return lock.error();
  if (!holds_within(kTimeToStop, [&] { return ::flock(lock->get(), LOCK_SH | LOCK_NB) == 0; })) {
    return system_error("lock", folder.clients_lock());
  }
  // First, so that the daemon is stopped even if we are killed while it starts.
  if (const auto kept = ensure_keeper(folder); !kept) return kept.error();
  const Health health = health_of(folder.pipes());
  if (health == Health::hung) {
    return Error{does_not_answer(folder.pipes()) + "; it will be ended after its last client, so try again then"};
  }
  if (health == Health::absent) {
    if (const auto started = start_daemon(folder.pipes(), folder.logs()); !started) return started.error();
  }
  ::fcntl(lock->get(), F_SETFD, 0);
  return Admission{folder.pipes(), *std::move(lock)};
}

}  // namespace

Result<Admission> join(const std::string& status_dir) {
  const auto folder = open_folder(status_dir);
  // A command under another `elastic run --share` is given the private folder, and must hold its lock too.
  const auto configured = configured_pipe_folder();
  if (configured && !(folder && real_path(*configured) == folder->pipes())) {
    const Health health = health_of(*configured);
    if (health == Health::answering) return Admission{real_path(*configured)};
    if (health == Health::hung) return Error{does_not_answer(*configured)};
  }
  if (!folder) return folder.error();
  return join_private(*folder);
}

}  // namespace elastic::cli::mps
