#include "prepare/site_cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "support/files.h"
#include "support/text.h"

namespace elastic::prepare {
namespace {

Result<FileDescriptor> if_trusted(FileDescriptor file, const std::string& path) {
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return system_error("read", path);
  // Root could change this user's own files too.
  if (status.st_uid == 0) status.st_uid = ::geteuid();
  if (const Result<> trusted = check_trust(status, path); !trusted) return trusted.error();
  return file;
}

}  // namespace

Result<FileDescriptor> open_site_folder(const std::string& folder) {
  return if_trusted(FileDescriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)), folder);
}

Result<FileDescriptor> open_site_entry(const std::string& folder, const std::string& name) {
  // Through the folder that was checked, since someone who owns a folder above it could put another in its place.
  const Result<FileDescriptor> checked = open_site_folder(folder);
  if (!checked) return checked.error();
  const std::string path = concat(folder, '/', name);
  FileDescriptor file(::openat(checked->get(), name.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (!file && errno == ENOENT) return file;
  return if_trusted(std::move(file), path);
}

}  // namespace elastic::prepare
