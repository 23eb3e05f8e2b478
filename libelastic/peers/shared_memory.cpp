#include "peers/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "support/file_descriptor.h"
#include "support/files.h"
#include "support/text.h"

namespace elastic::peers {

Result<void*> map_file(const std::string& path, std::size_t bytes) {
  const FileDescriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return system_error("open", path);
  if (auto trusted = check_trust(status, path); !trusted) return trusted.error();
  if (!S_ISREG(status.st_mode) || (status.st_size != 0 && static_cast<std::size_t>(status.st_size) != bytes))
    return Error{concat(path, " is not libelastic's")};
  if (!fits_file_size_limit(bytes)) return Error{concat(path, " would be larger than `ulimit -f` allows")};
  // The size comes in one step, for others to see. A page that a full file system could not supply would be a signal.
  const auto size = static_cast<off_t>(bytes);
  if (::ftruncate(file.get(), size) != 0 || (::fallocate(file.get(), 0, 0, size) != 0 && errno != EOPNOTSUPP))
    return system_error("grow", path);
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return system_error("map", path);
  return memory;
}

}  // namespace elastic::peers
