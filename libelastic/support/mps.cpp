#include "support/mps.h"

#include <fcntl.h>

#include <algorithm>

#include "support/user_text.h"

namespace elastic::mps {

pid_t daemon_holding(const FileDescriptor& lock) {
  struct flock found = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  return ::fcntl(lock.get(), F_GETLK, &found) == 0 && found.l_type != F_UNLCK ? std::max(found.l_pid, 0) : 0;
}

std::vector<std::uint64_t> numbers_in(std::string_view answer) {
  std::vector<std::uint64_t> numbers;
  for (const std::string_view line : split(answer, "\n")) {
    if (const auto number = whole_number(trimmed(line))) numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace elastic::mps
