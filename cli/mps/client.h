#pragma once

#include <string>

#include "support/file_descriptor.h"

namespace elastic::cli::mps {

struct Admission {
  std::string pipe_folder;
  /// Keeps a private daemon running for as long as any process has it open. Programs inherit it.
  FileDescriptor lock{-1};
};

/// Finds the daemon that the driver would use, or else the user's private one, which it starts if need be.
Result<Admission> join(const std::string& status_dir);

}  // namespace elastic::cli::mps
