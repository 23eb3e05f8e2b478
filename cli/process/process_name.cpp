#include "process/process_name.h"

#include <sys/prctl.h>

#include <cerrno>
#include <cstring>

#include "support/files.h"
#include "support/process.h"

namespace elastic::cli {

void take_process_name(const char* name) {
  ::prctl(PR_SET_NAME, name);
  const std::vector<std::string> words = own_command();
  if (words.empty() || words.front() != program_invocation_name) return;
  const auto line = read_whole_file("/proc/self/cmdline", 4 << 20);
  if (!line) return;
  std::memset(program_invocation_name, 0, line->size());
  std::string_view(name).copy(program_invocation_name, line->size() - 1);
}

}  // namespace elastic::cli
