#pragma once

#include <unistd.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "support/result.h"

namespace elastic {

/// Owns an open file, or -1.
class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// "cannot <action> <path>: <what errno says>".
Error system_error(std::string_view action, std::string_view path);

/// Whether a file may grow to this size. Writing past `ulimit -f` raises a signal that would end the program.
bool fits_file_size_limit(std::uint64_t bytes);

/// Reads to the end, but no more than `limit` bytes. `path` is for messages.
Result<std::string> read_all(const FileDescriptor& file, std::string_view path, std::uint64_t limit);

}  // namespace elastic
