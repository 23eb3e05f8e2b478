#include "mps/folder.h"

#include <fcntl.h>

#include "mps/control.h"
#include "prepare/digest.h"
#include "support/files.h"
#include "support/text.h"

namespace elastic::cli::mps {

Result<Folder> open_folder(const std::string& status_dir) {
  const auto status = open_private_folder(status_dir);
  if (!status) return status.error();
  Folder folder{*status + "/mps"};
  // Not under TMPDIR, which may be as long, and may differ between the clients.
  if (!is_short_enough(folder.pipes())) {
    folder.root = concat("/tmp/libelastic-mps-", ::geteuid(), '-', prepare::digest_of({*status}));
  }
  const auto root = open_private_folder(folder.root);
  if (!root) return root.error();
  folder.root = *root;
  for (const std::string& path : {folder.pipes(), folder.logs()}) {
    if (const auto opened = open_private_folder(path); !opened) return opened.error();
  }
  return folder;
}

Result<FileDescriptor> open_lock(const std::string& path) {
  constexpr int kLowestNumber = 40;
  const FileDescriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR));
  if (!file) return system_error("open", path);
  FileDescriptor moved(::fcntl(file.get(), F_DUPFD_CLOEXEC, kLowestNumber));
  if (!moved) return system_error("open", path);
  return moved;
}

}  // namespace elastic::cli::mps
