#pragma once

#include <string>

#include "support/file_descriptor.h"
#include "support/mps.h"

namespace elastic::cli::mps {

/// The files of the user's private MPS daemon. Processes that are planned together have the same.
struct Folder {
  std::string root;

  std::string pipes() const { return root + "/pipe"; }
  std::string logs() const { return root + "/log"; }
  /// Clients share a lock on it, and the keeper locks it alone while it stops the daemon.
  std::string clients_lock() const { return root + "/clients"; }
  std::string keeper_lock() const { return root + "/keeper"; }
  std::string daemon_lock() const { return pipes() + elastic::mps::kDaemonLock; }
};

/// Makes it, or checks that nobody else can write to it.
Result<Folder> open_folder(const std::string& status_dir);

/// Opens or makes the file, under a number that scripts do not redirect. It is closed on exec.
Result<FileDescriptor> open_lock(const std::string& path);

}  // namespace elastic::cli::mps
