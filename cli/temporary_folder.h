#pragma once

#include <string>

namespace elastic::cli {

/// TMPDIR, if it is an absolute path that can be written to; or else /tmp.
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
