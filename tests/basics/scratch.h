#pragma once

#include <ftw.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>
#include <string>

#include "support/files.h"

namespace elastic::testing {

/// A new folder that goes, with all in it, at the end of the test.
class ScratchFolder {
 public:
  ScratchFolder() : path_(::testing::TempDir() + "elastic-XXXXXX") {
    EXPECT_NE(::mkdtemp(path_.data()), nullptr);
    path_ = real_path(path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    const auto remove = [](const char* path, const struct stat*, int, FTW*) { return std::remove(path); };
    ::nftw(path_.c_str(), remove, 16, FTW_DEPTH | FTW_PHYS);
  }

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  /// Makes the file and the folders above it, and gives its path.
  std::string write(const std::string& name, std::string_view contents, unsigned permissions = 0600) const {
    std::string file = *this / name;
    EXPECT_TRUE(make_folders(file.substr(0, file.rfind('/')), 0700));
    EXPECT_TRUE(replace_file(file, contents, permissions));
    return file;
  }

 private:
  std::string path_;
};

/// Changes to the environment that end with the test.
class ScratchEnvironment {
 public:
  ScratchEnvironment() = default;
  ScratchEnvironment(const ScratchEnvironment&) = delete;
  ScratchEnvironment& operator=(const ScratchEnvironment&) = delete;
  ~ScratchEnvironment() {
    for (const auto& [name, value] : before_) assign(name, value);
  }

  void set(const std::string& name, const std::optional<std::string>& value) {
    const char* old = std::getenv(name.c_str());
    before_.emplace(name, old != nullptr ? std::optional<std::string>(old) : std::nullopt);
    assign(name, value);
  }
  void unset(const std::string& name) { set(name, std::nullopt); }

 private:
  static void assign(const std::string& name, const std::optional<std::string>& value) {
    EXPECT_EQ(value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str()), 0);
  }

  std::map<std::string, std::optional<std::string>> before_;
};

/// The message of a result that should have failed.
template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "(no error)" : result.error().message;
}

inline std::string contents_of(const std::string& path) {
  const auto contents = read_whole_file(path, 1 << 30);
  EXPECT_TRUE(contents) << error_of(contents);
  return contents ? *contents : "";
}

}  // namespace elastic::testing
