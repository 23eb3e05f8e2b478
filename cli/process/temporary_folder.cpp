#include "process/temporary_folder.h"

#include <sys/statvfs.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "support/file_descriptor.h"
#include "support/user_text.h"

namespace elastic::cli {

bool has_room(const std::string& folder) {
  if (::access((folder + "/.").c_str(), W_OK) != 0) return false;
  struct statvfs space {};
  // Some file systems give no size.
  if (::statvfs(folder.c_str(), &space) != 0 || space.f_blocks == 0 || space.f_bavail != 0) return true;
  errno = ENOSPC;
  return false;
}

std::string temporary_root() {
  // A container with a read-only root still has /dev/shm.
  for (const std::string& root : {environment("TMPDIR"), std::string("/tmp"), std::string("/dev/shm")}) {
    if (root.starts_with('/') && has_room(root)) return root;
  }
  return "/tmp";
}

TemporaryFolder::TemporaryFolder() : path_(temporary_root() + "/elastic-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr)
    throw std::runtime_error(system_error("make a folder in", temporary_root()).message);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace elastic::cli
