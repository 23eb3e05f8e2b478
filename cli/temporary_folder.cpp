#include "temporary_folder.h"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "support/file_descriptor.h"
#include "support/user_text.h"

namespace elastic::cli {

std::string temporary_root() {
  const std::string root = environment("TMPDIR");
  return root.starts_with('/') && ::access(root.c_str(), W_OK) == 0 ? root : "/tmp";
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
