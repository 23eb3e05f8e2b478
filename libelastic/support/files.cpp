#include "support/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "support/file_descriptor.h"
#include "support/text.h"

namespace elastic {
namespace {

constexpr std::size_t kReadStep = 65536;
constexpr int kMaxLinks = 40;

Error too_large(std::string_view path, std::uint64_t limit) {
  return Error{concat(printable(path), " is larger than the limit of ", limit, " bytes")};
}

bool write_all(const FileDescriptor& file, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t written = ::write(file.get(), contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) contents.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

/// Through the descriptor itself, which shares its position with the program's own output.
Result<> write_to_stream(int stream, const std::string& path, std::string_view contents) {
  const FileDescriptor file(::fcntl(stream, F_DUPFD_CLOEXEC, 0));
  if (!file || !write_all(file, contents)) return system_error("write", path);
  return {};
}

bool is_open_as(int stream, const struct stat& file) {
  struct stat open_file {};
  return ::fstat(stream, &open_file) == 0 && open_file.st_dev == file.st_dev && open_file.st_ino == file.st_ino;
}

std::string folder_prefix(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

/// Where a chain of links ends, whether or not a file is there yet.
std::string follow_links(std::string path) {
  std::string target(PATH_MAX, '\0');
  for (int link = 0; link < kMaxLinks; ++link) {
    const ssize_t length = ::readlink(path.c_str(), target.data(), target.size());
    if (length <= 0) break;
    path = (target[0] == '/' ? "" : folder_prefix(path)) + target.substr(0, static_cast<std::size_t>(length));
  }
  return path;
}

Result<> write_and_rename(const std::string& path, std::string_view contents, unsigned permissions) {
  static constinit std::atomic<unsigned> serial{0};
  if (!fits_file_size_limit(contents.size())) return system_error("write", path);
  std::string temporary;
  FileDescriptor file;
  do {
    temporary = concat(path, '.', ::getpid(), '-', serial++, ".tmp");
    file = FileDescriptor(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
  } while (!file && errno == EEXIST);
  if (!file) return system_error("write", path);
  if (write_all(file, contents) && ::close(file.release()) == 0 && ::rename(temporary.c_str(), path.c_str()) == 0) {
    return {};
  }
  Error error = system_error("write", path);
  ::unlink(temporary.c_str());
  return error;
}

}  // namespace

Error system_error(std::string_view action, std::string_view path) {
  std::array<char, 128> buffer{};
  const char* cause = ::strerror_r(errno, buffer.data(), buffer.size());
  return Error{concat("cannot ", action, ' ', printable(path), ": ", cause)};
}

bool fits_file_size_limit(std::uint64_t bytes) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur) return true;
  errno = EFBIG;
  return false;
}

Result<std::string> read_all(const FileDescriptor& file, std::string_view path, std::uint64_t limit) {
  struct stat status {};
  if (::fstat(file.get(), &status) != 0) return system_error("read", path);
  const std::uint64_t expected = S_ISREG(status.st_mode) ? static_cast<std::uint64_t>(status.st_size) : 0;
  if (expected > limit) return too_large(path, limit);

  std::string contents(expected + 1, '\0');
  std::size_t size = 0;
  while (size <= limit) {
    if (size == contents.size()) contents.resize(size + kReadStep);
    const ssize_t got = ::read(file.get(), contents.data() + size, contents.size() - size);
    if (got < 0 && errno != EINTR) return system_error("read", path);
    if (got > 0) size += static_cast<std::size_t>(got);
    if (got == 0) {
      contents.resize(size);
      return contents;
    }
  }
  return too_large(path, limit);
}

Result<> append_in_place(const std::string& path, std::string_view contents) {
  // Without O_NONBLOCK, opening a pipe that nobody reads would wait for ever.
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  if (!file || ::fcntl(file.get(), F_SETFL, O_APPEND) != 0 || !write_all(file, contents)) {
    return system_error("write", path);
  }
  return {};
}

Result<std::string> read_whole_file(const std::string& path, std::uint64_t limit) {
  // A pipe that nobody writes to reads as empty, where a blocking open would wait for ever.
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  if (!file || ::fcntl(file.get(), F_SETFL, 0) != 0) return system_error("read", path);
  return read_all(file, path, limit);
}

bool can_be_replaced(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return true;
  // /dev/stdout may lead to a regular file that holds the program's output.
  return !is_open_as(STDERR_FILENO, status) && !is_open_as(STDOUT_FILENO, status) && S_ISREG(status.st_mode) &&
         !path.starts_with("/dev/fd/") && !path.starts_with("/proc/");
}

Result<> replace_file(const std::string& path, std::string_view contents, unsigned permissions) {
  if (struct stat status{}; !can_be_replaced(path) && ::stat(path.c_str(), &status) == 0) {
    for (const int stream : {STDERR_FILENO, STDOUT_FILENO}) {
      if (is_open_as(stream, status)) return write_to_stream(stream, path, contents);
    }
    return append_in_place(path, contents);
  }
  return write_and_rename(follow_links(path), contents, permissions);
}

Result<> make_folders(const std::string& path, unsigned permissions) {
  std::size_t end = 0;
  while (end != std::string::npos) {
    end = path.find('/', end + 1);
    const std::string folder = path.substr(0, end);
    if (::access(folder.c_str(), F_OK) != 0 && ::mkdir(folder.c_str(), permissions) != 0 && errno != EEXIST) {
      return system_error("create", folder);
    }
  }
  return {};
}

Result<> check_trust(const struct stat& status, std::string_view path) {
  if (status.st_uid != ::geteuid()) return Error{concat(path, " belongs to another user")};
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) return Error{concat("others can write to ", path)};
  return {};
}

Result<std::string> open_private_folder(const std::string& path) {
  if (auto made = make_folders(path, S_IRWXU); !made) return made.error();
  std::string resolved = real_path(path);
  struct stat status {};
  if (resolved.empty() || ::stat(resolved.c_str(), &status) != 0) return system_error("open", path);
  if (!S_ISDIR(status.st_mode)) return Error{concat(path, " is not a folder")};
  if (auto trusted = check_trust(status, resolved); !trusted) return trusted.error();
  return resolved;
}

Result<> replace_private_file(const std::string& path, std::string_view contents) {
  if (struct stat status{}; ::lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) ::unlink(path.c_str());
  if (auto made = make_folders(path.substr(0, path.rfind('/')), S_IRWXU); !made) return made;
  return replace_file(path, contents, S_IRUSR | S_IWUSR);
}

std::vector<std::string> names_in(const std::string& folder) {
  const auto close_listing = [](DIR* listing) { ::closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(::opendir(folder.c_str()));
  std::vector<std::string> names;
  while (const dirent* entry = listing ? ::readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

std::string real_path(const std::string& path) {
  std::string resolved(PATH_MAX, '\0');
  return ::realpath(path.c_str(), resolved.data()) != nullptr ? resolved.c_str() : "";
}

}  // namespace elastic
