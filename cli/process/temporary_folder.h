#pragma once

#include <string>

namespace elastic::cli {

/// Whether it is a folder in which a file can be written. If not, errno says why.
bool has_room(const std::string& folder);

/// The first of TMPDIR, /tmp and /dev/shm that is an absolute path and has room; or else /tmp.
std::string temporary_root();

/// A new private folder, which goes with all that it holds. Throws if it cannot be made.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace elastic::cli
